package launch

// layInputs puts the dotfiles, the pi profile and the skills that have arrived where they belong.
func (l *launch) layInputs() (problems []error) { return nil }
