package project

import "slices"

// A set is a few row numbers, in order.
type set []int

func (s *set) include(n int, in bool) {
	i, found := slices.BinarySearch(*s, n)
	if in && !found {
		*s = slices.Insert(*s, i, n)
	} else if found && !in {
		*s = slices.Delete(*s, i, i+1)
	}
}

func (s set) has(n int) bool {
	_, found := slices.BinarySearch(s, n)
	return found
}

// countIn goes through the smaller of the two.
func (s set) countIn(others map[int]bool) (common int) {
	if len(s) <= len(others) {
		for _, n := range s {
			common += int(oneIf(others[n]))
		}
		return common
	}
	for n := range others {
		common += int(oneIf(s.has(n)))
	}
	return common
}

// sets holds no empty set.
type sets[K comparable] map[K]set

func (s sets[K]) include(key K, n int, in bool) {
	members := s[key]
	if members.include(n, in); len(members) == 0 {
		delete(s, key)
	} else {
		s[key] = members
	}
}
