package main

import "mend/internal/model"

type envCmd struct{}

func settingsRows(received model.SettingsReceived) [][]string { return nil }
