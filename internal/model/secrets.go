package model

// SettingsReceived says which variables, secrets and logins a launch was given, and never their values.
type SettingsReceived struct{}
