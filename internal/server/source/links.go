package source

import (
	"context"

	"mend/internal/model"
)

// UpdateLinks rebuilds the symbolic links by which an operator finds an organization's repositories by name. Nothing depends
// on them, so a failure is only logged.
func (s *Commits) UpdateLinks(ctx context.Context, org model.OrgID, name model.Name) {
	if s.Store.IsCache() {
		return // most of them would lead nowhere
	}
	s.linking.Lock()
	defer s.linking.Unlock()
	for _, policy := range model.Policies() {
		if policy.Scope != model.OfOrganization {
			continue
		}
		rows, err := s.DB.LiveSources(context.WithoutCancel(ctx), org, policy.Kind)
		if err == nil {
			names := map[model.Name]model.SourceID{}
			for _, row := range rows {
				names[row.Name] = row.ID
			}
			err = s.Store.SetLinks(name, policy.Plural, names)
		}
		if err != nil {
			s.Log.WarnContext(ctx, "links for operators are out of date", "org", name, "error", err.Error())
		}
	}
}
