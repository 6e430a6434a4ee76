//go:build !linux

package slackbridge

func shield() error { return nil }
