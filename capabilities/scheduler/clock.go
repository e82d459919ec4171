package scheduler

import (
	"fmt"
	"time"
	_ "time/tzdata" // zones work on a host that has none
)

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown timezone %.64q: use a name like Asia/Shanghai, Europe/Berlin or UTC", name)
	}
	return zone, nil
}
