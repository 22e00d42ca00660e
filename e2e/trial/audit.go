package trial

import (
	"cmp"
	"slices"
	"strings"

	"taskhelix/messages"
)

// What a swarm counts. A run that lacks one of them has proved too little.
const (
	completions     = "tasks completed"
	refusedToken    = "former holders refused, with their token"
	refusedName     = "former holders refused, without their token"
	refusedNamesake = "former holders refused, without their token and under the next holder's name"
)

// audit judges the agents' records, and compares the export with them.
func (s *swarm) audit(export messages.Plan) {
	s.t.Helper()
	fault := Faults(s.t)
	winners := map[string]attempt{}
	for code := range s.needs {
		slices.SortFunc(s.grants[code], func(a, b *grant) int { return cmp.Compare(a.at, b.at) })
		winners[code] = s.auditClaims(code, fault)
	}
	if s.t.Failed() {
		s.t.FailNow()
	}
	if len(export.Tasks) != s.Tasks {
		s.t.Fatalf("the export has %d tasks, not %d", len(export.Tasks), s.Tasks)
	}
	for _, task := range export.Tasks {
		first := s.grants[task.Code][0]
		var needs []string
		for _, position := range task.DependsOn {
			needed := export.Tasks[position-1]
			needs = append(needs, needed.Code)
			if first.received.Before(winners[needed.Code].sent) || first.at < needed.CompletedAt {
				fault("%s was claimed before its dependency %s was completed", task.Code, needed.Code)
			}
		}
		if slices.Sort(needs); !slices.Equal(needs, s.needs[task.Code]) {
			fault("%s depends on %v in the export, not on %v", task.Code, needs, s.needs[task.Code])
		}
		s.auditHistory(task, winners[task.Code], fault)
	}
	if missing := s.Missing(takeover, refusedToken, refusedName, refusedNamesake); len(missing) > 0 {
		fault("the run never saw %q:%s", missing, &s.Tally)
	}
}

// auditClaims returns the one completion of a task that was accepted.
func (s *swarm) auditClaims(code string, fault func(string, ...any)) (winner attempt) {
	grants := s.grants[code]
	for i, g := range grants {
		if g.fate != finishes {
			s.Add("deaths: "+string(g.fate), 1)
		}
		if i == 0 {
			continue
		}
		s.Add(takeover, 1)
		if former := grants[i-1]; g.at < former.expires {
			fault("%s had two holders: %s got it %v before the lease of %s ended", code, g.agent, former.expires.Sub(g.at), former.agent)
		}
	}
	accepted := 0
	for _, a := range s.attempts[code] {
		position := slices.Index(grants, a.grant)
		switch last := position == len(grants)-1; {
		case a.outcome == OK:
			if accepted, winner = accepted+1, a; !last {
				fault("%s was completed by a former holder, %s, which %s", code, a.agent, a.fate)
			}
		case last:
			// A name proves nothing once a former holder has had it.
			if a.withToken || !slices.ContainsFunc(grants[:position], func(g *grant) bool { return g.agent == a.agent }) {
				fault("%s refused its holder, %s", code, a.agent)
			}
		case a.withToken:
			s.Add(refusedToken, 1)
		case grants[position+1].agent == a.agent:
			s.Add(refusedNamesake, 1)
		default:
			s.Add(refusedName, 1)
		}
	}
	if accepted != 1 {
		fault("%s was completed %d times", code, accepted)
	}
	return winner
}

// auditHistory expects a task's moves to be the claims that the agents saw, and then the winner's completion.
func (s *swarm) auditHistory(task messages.PlanTask, winner attempt, fault func(string, ...any)) {
	var want, got []string
	for _, g := range s.grants[task.Code] {
		want = append(want, g.agent+" to in_progress")
	}
	want = append(want, winner.agent+" to completed")
	evidence := ""
	for _, comment := range task.Comments {
		if comment.PreviousStatus != "" {
			got, evidence = append(got, comment.Agent+" to "+string(comment.NextStatus)), comment.Text
		}
	}
	if task.Status != messages.Completed || !slices.Equal(got, want) || !strings.HasPrefix(evidence, winner.evidence) {
		fault("in the export %s is %s after %q, with %q; the agents saw %q, with %q", task.Code, task.Status, got, evidence, want, winner.evidence)
	}
}
