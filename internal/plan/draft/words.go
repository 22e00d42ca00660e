package draft

import (
	"strconv"
	"strings"
	"unicode"

	"taskhelix/messages"
)

// Word reduces a name to its letters and digits in lower case, so that "In-Progress" is "in_progress".
func Word(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Vocabulary turns each meaning's words, separated by spaces, into a look-up table.
func Vocabulary[T comparable](words map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, list := range words {
		for word := range strings.FieldsSeq(list) {
			meanings[word] = meaning
		}
	}
	return meanings
}

var statuses = Vocabulary(map[messages.Status]string{
	messages.Backlog:    "backlog deferred postponed later someday icebox onhold paused pinned",
	messages.Pending:    "pending todo open new ready planned notstarted notdone incomplete queued 待办 待辦 未开始 未開始 未完成 未着手 pendiente pendente porhacer noempezada afazer offen geplant àfaire неначато невыполнено 대기 미완료",
	messages.InProgress: "inprogress doing started active wip ongoing partial review inreview hooked 进行中 進行中 enprogreso encurso emandamento inarbeit encours впроцессе вработе 진행중",
	messages.Blocked:    "blocked waiting stuck 阻塞 bloqueado blockiert bloqué",
	messages.Failed:     "failed",
	messages.Completed:  "completed complete done closed finished resolved implemented merged shipped 完成 已完成 完了 hecho completado concluído feito completada terminado terminada resuelto concluída erledigt fertig terminé выполнено готово завершено 완료",
	messages.Canceled:   "canceled cancelled declined dropped rejected skipped abandoned obsolete wontfix wontdo 取消 已取消 中止 cancelado abgebrochen annulé",
})

// Status reads the words that trackers and people use for a status.
func Status(name string) (messages.Status, bool) {
	status, ok := statuses[Word(name)]
	return status, ok
}

var priorities = Vocabulary(map[int]string{
	1: "critical highest urgent blocker p0",
	2: "high p1",
	3: "medium normal p2",
	4: "low p3",
	5: "lowest trivial p4",
})

// Priority reads 1 to 5, P0 to P4, or a word such as "high".
func Priority(name string) (int, bool) {
	if number, err := strconv.ParseFloat(strings.Replace(name, ",", ".", 1), 64); err == nil {
		priority := int(number)
		return priority, float64(priority) == number && priority >= messages.HighestPriority && priority <= messages.LowestPriority
	}
	priority, ok := priorities[Word(name)]
	return priority, ok
}

var nothing = Vocabulary(map[bool]string{true: "none nothing na nil null no nodependencies 无 無 なし 없음 ninguna ninguno nenhuma keine aucune нет"})

// IsNothing reports whether text stands for an empty list: "none", "n/a", a dash.
func IsNothing(text string) bool {
	word := Word(text)
	return word == "" || nothing[word]
}
