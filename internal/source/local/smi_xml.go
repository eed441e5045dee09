package local

import (
	"encoding/xml"
	"strings"
)

// xmlCard is the part of a card in `nvidia-smi -q -x` that --query-gpu lacks on some driver.
type xmlCard struct {
	UUID           string `xml:"uuid"`
	Transmit       string `xml:"pci>tx_util"`
	Receive        string `xml:"pci>rx_util"`
	RecoveryAction string `xml:"gpu_recovery_action"`
	ResetRequired  string `xml:"gpu_reset_status>reset_required"`

	Temperature    string `xml:"temperature>gpu_temp"`
	Slowdown       string `xml:"temperature>gpu_temp_slow_threshold"`
	Shutdown       string `xml:"temperature>gpu_temp_max_threshold"`
	Margin         string `xml:"temperature>gpu_temp_tlimit"`
	SlowdownMargin string `xml:"temperature>gpu_temp_slow_tlimit_threshold"`
	ShutdownMargin string `xml:"temperature>gpu_temp_max_tlimit_threshold"`

	RemappedCorrectable   string `xml:"remapped_rows>remapped_row_corr"`
	RemappedUncorrectable string `xml:"remapped_rows>remapped_row_unc"`
	RemapPending          string `xml:"remapped_rows>remapped_row_pending"`
	RemapFailure          string `xml:"remapped_rows>remapped_row_failure"`
	RetiredCorrectable    string `xml:"retired_pages>multiple_single_bit_retirement>retired_count"`
	RetiredUncorrectable  string `xml:"retired_pages>double_bit_retirement>retired_count"`
	RetirementPending     string `xml:"retired_pages>pending_retirement"`

	MIGDevices []migDevice `xml:"mig_devices>mig_device"`
}

type migDevice struct {
	Instance string `xml:"gpu_instance_id"`
	Used     string `xml:"fb_memory_usage>used"`
	Total    string `xml:"fb_memory_usage>total"`
}

// parseXML returns the cards by UUID, as far as the document can be read.
func parseXML(text string) map[string]xmlCard {
	var document struct {
		Cards []xmlCard `xml:"gpu"`
	}
	_ = xml.NewDecoder(strings.NewReader(text)).Decode(&document) // the cards before a fault are kept
	cards := map[string]xmlCard{}
	for _, card := range document.Cards {
		cards[card.UUID] = card
	}
	return cards
}

// fill adds what the readings lack.
func (x xmlCard) fill(r readings) {
	r.offer("pcie_throughput_tx_bytes_per_second", count(x.Transmit)*1024)
	r.offer("pcie_throughput_rx_bytes_per_second", count(x.Receive)*1024)
	r.offer("needs_recovery", recoveryAction(x.RecoveryAction))
	r.offer("needs_recovery", yesOrNo(x.ResetRequired))

	r.offer("temperature_slowdown", degrees(x.Slowdown))
	r.offer("temperature_shutdown", degrees(x.Shutdown))
	// Margins count down to zero as the card heats, and the thresholds lie below zero.
	limit := degrees(x.Temperature) + margin(x.Margin)
	r.offer("temperature_slowdown_derived", limit-margin(x.SlowdownMargin))
	r.offer("temperature_shutdown_derived", limit-margin(x.ShutdownMargin))

	r.offer("remapped_rows_correctable", count(x.RemappedCorrectable))
	r.offer("remapped_rows_uncorrectable", count(x.RemappedUncorrectable))
	r.offer("remapped_rows_pending", yesOrNo(x.RemapPending))
	r.offer("remapped_rows_failure", yesOrNo(x.RemapFailure))
	r.offer("remapped_rows_correctable", count(x.RetiredCorrectable))
	r.offer("remapped_rows_uncorrectable", count(x.RetiredUncorrectable))
	r.offer("remapped_rows_pending", yesOrNo(x.RetirementPending))
}

func (x xmlCard) writeMIG(p *page) {
	// The compute instances of one GPU instance each repeat its memory.
	written := map[string]bool{}
	for _, device := range x.MIGDevices {
		if !written[device.Instance] {
			written[device.Instance] = true
			p.add("mig_memory_used_bytes", mebibytes(device.Used), "uuid", x.UUID, "gpu_instance_id", device.Instance)
			p.add("mig_memory_total_bytes", mebibytes(device.Total), "uuid", x.UUID, "gpu_instance_id", device.Instance)
		}
	}
}
