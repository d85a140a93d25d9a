package spool

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mam.local/mam/sdk"
)

const logFile = "log"

// log is one file, since every look at every pane reads it. It is 64-bit numbers: last,
// and then for each signal its id, its time, whether it may wait, and the length of the payload that follows.
type log struct {
	last    sdk.SignalID
	signals []sdk.Signal
}

func (s Spool) read() (l log) {
	if s == "" {
		return l
	}
	data, _ := os.ReadFile(filepath.Join(string(s), logFile))
	number := func() (n int64) {
		n, data = int64(binary.BigEndian.Uint64(data)), data[8:]
		return n
	}
	if len(data) >= 8 {
		l.last = sdk.SignalID(number())
	}
	for len(data) >= 4*8 {
		id, at, asks, size := sdk.SignalID(number()), number(), number(), number()
		if id <= 0 || size < 0 || size > int64(len(data)) {
			break // the machine went down before the disk had it all
		}
		l.signals = append(l.signals, sdk.Signal{
			ID: id, At: time.Unix(0, at), Payload: data[:size], Waiting: asks != 0 && s.waiting(id),
		})
		data = data[size:]
	}
	return l
}

func (l log) encode() []byte {
	data := binary.BigEndian.AppendUint64(nil, uint64(l.last))
	for _, s := range l.signals {
		var asks int64
		if s.Waiting {
			asks = 1
		}
		for _, n := range []int64{int64(s.ID), s.At.UnixNano(), asks, int64(len(s.Payload))} {
			data = binary.BigEndian.AppendUint64(data, uint64(n))
		}
		data = append(data, s.Payload...)
	}
	return data
}

// trim keeps the latest signals that fit, and those that wait.
func (l *log) trim() {
	var kept []sdk.Signal
	size := 0
	for i, signal := range slices.Backward(l.signals) {
		size += len(signal.Payload)
		if signal.Waiting || len(l.signals)-i <= sdk.MaxSignals && size <= sdk.MaxPayloads {
			kept = append(kept, signal)
		}
	}
	slices.Reverse(kept)
	l.signals = kept
}

func (l log) waiting() (count int) {
	for _, signal := range l.signals {
		if signal.Waiting {
			count++
		}
	}
	return count
}
