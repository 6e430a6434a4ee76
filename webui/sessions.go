package webui

import (
	"mend/internal/model"
	"mend/internal/wire"
)

const sessionsShown = 500

func (d *door) showSessions(v *visit) error {
	filter := wire.SessionFilter{Mine: v.query("mine") != "", Removed: true, Limit: sessionsShown}
	if err := v.parse(fields{"project": &filter.Project}); err != nil {
		return err
	}
	sessions, err := d.service.ListSessions(v.ctx(), v.who, filter)
	if err != nil {
		return err
	}
	projects, err := d.service.ListProjects(v.ctx(), v.who, wire.None{})
	if err != nil {
		return err
	}
	return v.render(sessionsPage(v, filter, projects, sessions))
}

func (d *door) showSession(v *visit) error {
	session, err := d.service.ShowSession(v.ctx(), v.who, wire.SessionRef{Session: model.SessionID(v.r.PathValue("id"))})
	if err != nil {
		return err
	}
	handoffs, err := d.service.ListHandoffs(v.ctx(), v.who, wire.HandoffFilter{Session: session.ID})
	if err != nil {
		return err
	}
	return v.render(sessionPage(v, session, handoffs))
}
