package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// choices lists the words that a flag takes, in its usage and its completions.
func choices[T ~string](command *cobra.Command, flag string, words []T) {
	command.Flag(flag).Usage += ": " + strings.Join(plain(words), ", ")
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(plain(words), cobra.ShellCompDirectiveNoFileComp))
}

func plain[T ~string](words []T) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = string(word)
	}
	return texts
}

// choose returns the word that was given, in any letter case; none is given as "".
func choose[T ~string](flag, given string, words []T) (T, error) {
	for _, word := range words {
		if strings.EqualFold(string(word), given) {
			return word, nil
		}
	}
	if given == "" {
		return "", nil
	}
	return "", usagef("%q is no %s. Use one of: %s.", given, flag, strings.Join(plain(words), ", "))
}
