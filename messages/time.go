package messages

import "time"

// A Time is milliseconds since 1970; 0 is no time. In JSON it is RFC 3339 in UTC, or null.
type Time int64

const timeLayout = "2006-01-02T15:04:05.000Z"

// At converts a time.Time; the zero time becomes 0.
func At(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMilli())
}

// Std converts back, to UTC.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

// String is RFC 3339 to the second.
func (t Time) String() string { return t.Std().Format(time.RFC3339) }

func (t Time) MarshalJSON() ([]byte, error) {
	if t == 0 {
		return []byte("null"), nil
	}
	return t.Std().AppendFormat(make([]byte, 0, len(timeLayout)+2), `"`+timeLayout+`"`), nil
}

func (t *Time) UnmarshalJSON(data []byte) error {
	var std time.Time
	err := std.UnmarshalJSON(data)
	*t = At(std)
	return err
}
