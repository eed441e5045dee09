package capacity

import "math"

const terms = 3

type vector [terms]float64

func (v vector) dot(other vector) float64 { return v[0]*other[0] + v[1]*other[1] + v[2]*other[2] }

// leastSquares holds the sums of a weighted linear fit whose old rows fade.
type leastSquares struct {
	xx   [terms]vector
	xy   vector
	yy   float64
	rows float64
}

func (s *leastSquares) add(x vector, y, weight, keep float64) {
	for i := range terms {
		for j := range terms {
			s.xx[i][j] = s.xx[i][j]*keep + weight*x[i]*x[j]
		}
		s.xy[i] = s.xy[i]*keep + weight*x[i]*y
	}
	s.yy = s.yy*keep + weight*y*y
	s.rows = s.rows*keep + 1
}

// termSet has a bit for each term that is in a fit.
type termSet uint8

const allTerms termSet = 1<<terms - 1

func (set termSet) has(term int) bool { return set&(1<<term) != 0 }

// solve returns the best fit with no negative coefficient. With three terms, every subset can be tried.
func (s *leastSquares) solve() (best vector) {
	explained := 0.0
	for set := termSet(1); set <= allTerms; set++ {
		fit := s.divide(s.xy, set)
		if min(fit[0], fit[1], fit[2]) >= 0 && fit.dot(s.xy) > explained {
			best, explained = fit, fit.dot(s.xy)
		}
	}
	return best
}

// divide solves xx * result = by for some terms, by Gauss-Jordan elimination. The others are 0.
func (s *leastSquares) divide(by vector, set termSet) vector {
	const ridge = 1e-9 // so that terms which always moved together give a huge error, and no division by 0
	var matrix [terms]vector
	for i := range terms {
		if !set.has(i) || s.xx[i][i] == 0 {
			matrix[i][i], by[i] = 1, 0
			continue
		}
		for j := range terms {
			if set.has(j) {
				matrix[i][j] = s.xx[i][j]
			}
		}
		matrix[i][i] *= 1 + ridge
	}
	for pivot := range terms {
		for row := range terms {
			if row == pivot {
				continue
			}
			factor := matrix[row][pivot] / matrix[pivot][pivot]
			for column := range terms {
				matrix[row][column] -= factor * matrix[pivot][column]
			}
			by[row] -= factor * by[pivot]
		}
	}
	for i := range terms {
		by[i] /= matrix[i][i]
	}
	return by
}

// standardError is that of the fit's value at x.
func (s *leastSquares) standardError(x vector) float64 {
	const leastNoise = 0.005 // as a share of y: scrapes are not timed more exactly
	residual := max(s.yy-s.solve().dot(s.xy), leastNoise*leastNoise*s.yy)
	variance := residual / max(s.rows-terms, 1)
	return math.Sqrt(variance * max(x.dot(s.divide(x, allTerms)), 0))
}
