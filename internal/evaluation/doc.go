// Package evaluation measures search and the evolved prompt on model-labelled cases. It has only tests.
//
// Constants are tuned on the files named tuning, with TASKHELIX_TEST_TUNING=1. Those named held-out
// are for reporting: the tests never print their misses.
package evaluation
