package markdown

import (
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
)

// A field is a line such as "**Depends on:** T001" that says something about its task.
type field struct {
	name  fieldName
	value string
}

type fieldName uint8

const (
	noField fieldName = iota
	dependsField
	blocksField
	statusField
	priorityField
	assigneeField
	tagsField
	phaseField
	stageField
	goalField
)

var fieldNames = draft.Vocabulary(map[fieldName]string{
	dependsField: "dependson depends dependency dependencies deps blockedby prerequisite prerequisites requires " +
		"依存 依存関係 依存タスク 依赖 依賴 前置任务 前置任務 의존성 dependede dependências dépendde dépendances abhängigvon abhängigkeiten зависитот зависимости",
	blocksField:   "blocks",
	statusField:   "status 状态 狀態 ステータス estado statut",
	priorityField: "priority",
	assigneeField: "assignee",
	tagsField:     "tags",
	phaseField:    "phase",
	stageField:    "stage",
	goalField:     "goal",
})

func fieldOf(text string) field {
	head := text[:min(len(text), 48)]
	colon := strings.IndexAny(head, ":：")
	if colon < 0 || head[0] == '`' { // code, such as `status: done`
		return field{}
	}
	name := fieldNames[draft.Word(head[:colon])]
	if name == noField {
		return field{}
	}
	value := strings.TrimLeft(text[colon:], ":：")
	if emphasis := text[:len(text)-len(strings.TrimLeft(text, "*_"))]; emphasis != "" && !strings.HasSuffix(head[:colon], emphasis) {
		if closed, ok := strings.CutPrefix(value, emphasis); ok {
			value = closed
		} else {
			value = strings.TrimSuffix(value, emphasis)
		}
	}
	return field{name, strings.TrimSpace(value)}
}

// cutField splits a line before a field that follows other text: "Size: S · Depends on: T1",
// "Needs OAuth2. Depends on: Login". A row of two cells, the first bold, is one field.
func cutField(text string) (first, rest string, more bool) {
	if strings.HasPrefix(text, "| **") && strings.Count(clip.Bytes(text, 500), "|") == 3 {
		return strings.Replace(strings.Trim(text, "| "), "|", ":", 1), "", false
	}
	for i := 1; i < len(text); i++ {
		if text[i] != ' ' {
			continue
		}
		for _, separator := range []string{" · ", " | ", " • "} {
			if rest, ok := strings.CutPrefix(text[i:], separator); ok && (labelled(rest) || fieldOf(rest).name != noField) {
				return text[:i], rest, true
			}
		}
		if _, ok := cutWord(text[i:], " depends on:", " **depends on:"); ok && text[i-1] == '.' {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

func labelled(text string) bool {
	return strings.HasPrefix(text, "**") && strings.Contains(clip.Bytes(text, 48), ":")
}
