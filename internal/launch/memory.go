package launch

import (
	"context"

	"mend/internal/supervisor"
)

// memory is what one launch knows of its agents' memory.
type memory struct{}

// layMemory puts the memory that has arrived where the harnesses look. A kept workspace has it already.
func (l *launch) layMemory() (problems []error) { return nil }

// memoryRecords returns what saves the memory, once the command has ended.
func (l *launch) memoryRecords(ctx context.Context) []supervisor.Record { return nil }
