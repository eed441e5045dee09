package incident

import "github.com/llmtop/llmtop/model"

// Pools knows which instances serve the same model in the same role, and so can take each other's requests.
type Pools struct {
	ask   func(model.Question) model.Snapshot
	pools map[string]pool // by instance; zero for one that was asked about in vain
}

type pool struct{ model, role string }

// NewPools asks for a snapshot only when two instances are in trouble at once, and remembers the answer.
func NewPools(ask func(model.Question) model.Snapshot) *Pools {
	return &Pools{ask: ask, pools: map[string]pool{}}
}

func (p *Pools) arePeers(a, b model.Episode) bool { return p.of(a) != pool{} && p.of(a) == p.of(b) }

func (p *Pools) of(e model.Episode) pool {
	if _, known := p.pools[e.Instance]; !known {
		p.pools[e.Instance] = pool{}
		for _, in := range p.ask(model.Question{At: e.Fired, Columns: []model.Column{}}).Instances {
			if in.Model != "" {
				p.pools[in.ID] = pool{model: in.Model, role: in.Role}
			}
		}
	}
	return p.pools[e.Instance]
}
