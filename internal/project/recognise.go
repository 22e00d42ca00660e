package project

import (
	"encoding/binary"
	"hash/fnv"

	m "taskhelix/messages"
)

// recognise returns, for each of a plan's tasks, the task that the project already has for it, or 0:
// the one with its declared code, else the one with its title in its place.
func (p *Project) recognise(planned []m.PlanTask) []int {
	known := make([]int, len(planned))
	if p.tasks.len() == 0 {
		return known
	}
	taken := map[int]bool{}
	for i := range planned {
		// A code that the project made up may be a coincidence, so the title must agree too.
		n := p.codes[fold(planned[i].Code)]
		if t := p.task(n); n != 0 && (t.CodeDeclared || fold(t.Title) == fold(planned[i].Title)) {
			known[i], taken[n] = n, true
		}
	}

	// A task is looked for where the last import put it, and where it is now.
	byPlace := map[uint64][]int{}
	current := places(p.tasks.len(), func(i int) (*m.Fields, int) { return &p.task(i + 1).Fields, p.task(i + 1).Parent })
	for i, place := range current {
		byPlace[place] = append(byPlace[place], i+1)
		if was := p.task(i + 1).PlanPlace; was != 0 && was != place {
			byPlace[was] = append(byPlace[was], i+1)
		}
	}
	for i, place := range planPlaces(planned) {
		for known[i] == 0 && len(byPlace[place]) > 0 {
			n := byPlace[place][0]
			if planned[i].Code != "" && p.task(n).CodeDeclared && !taken[n] {
				break // each has a code of its own
			}
			if byPlace[place] = byPlace[place][1:]; !taken[n] {
				known[i], taken[n] = n, true
			}
		}
	}
	return known
}

func planPlaces(planned []m.PlanTask) []uint64 {
	return places(len(planned), func(i int) (*m.Fields, int) { return &planned[i].Fields, planned[i].Parent })
}

// places hashes each task's title and phase with its parent's place. Parents count from 1.
func places(tasks int, at func(i int) (f *m.Fields, parent int)) []uint64 {
	places := make([]uint64, tasks)
	var place func(i, depth int) uint64
	place = func(i, depth int) uint64 {
		if places[i] == 0 {
			f, parent := at(i)
			var above uint64
			if parent != 0 && depth < m.MaxDepth { // a plan's parents are not yet known to be free of cycles
				above = place(parent-1, depth+1)
			}
			places[i] = digest(string(binary.BigEndian.AppendUint64(nil, above)), fold(f.Phase), fold(f.Title))
		}
		return places[i]
	}
	for i := range places {
		place(i, 0)
	}
	return places
}

func planText(f *m.Fields) uint64 {
	return digest(f.Title, f.Description, f.Phase, asText(f.Checklist))
}

func digest(texts ...string) uint64 {
	hash := fnv.New64a()
	for _, text := range texts {
		hash.Write([]byte(text))
		hash.Write([]byte{0})
	}
	return hash.Sum64()
}

// A mark tells a piece of history from the others, across exports.
type mark struct {
	at   m.Time
	text string
}

// lacking returns the offered items that are not among those had. Equal items count one for one.
func lacking[T any](had, offered []T, markOf func(T) mark) (fresh []T) {
	marks := make(map[mark]int, len(had))
	for _, item := range had {
		marks[markOf(item)]++
	}
	for _, item := range offered {
		if k := markOf(item); marks[k] > 0 {
			marks[k]--
		} else {
			fresh = append(fresh, item)
		}
	}
	return fresh
}
