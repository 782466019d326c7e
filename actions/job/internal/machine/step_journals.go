package machine

import (
	"ballast/actions/internal/step"
	"ballast/cluster"
)

func (s *scheduler) MoveJournals(m step.MoveJournals) {
	s.add(scheduled{executor: &journalMover{job: s.job, intoTopic: m.IntoTopic}, mark: "journals"})
}

// journalMover turns sharing on or off. Either request reads the topic first, so it can be repeated.
type journalMover struct {
	*job
	intoTopic bool
}

func (m *journalMover) round() next {
	m.view.Phase = "copying the journals"
	intoTopic := m.intoTopic
	if intoTopic {
		m.logOnce("copy the journals to topic " + cluster.JournalTopic)
	} else {
		m.logOnce("copy the journals from topic " + cluster.JournalTopic + ", and delete it")
	}
	return write(func(w World) Answer { return Answer{Err: w.MoveJournals(intoTopic)} }, orFail(func(Answer) next { return finish() }))
}
