package webui

import (
	"mend/internal/model"
	"mend/internal/wire"
)

const orgsPath = "/settings/organizations"

func (d *door) showOrgs(v *visit) error { return d.renderOrgs(v, nil) }

func (d *door) renderOrgs(v *visit, made *model.Invite) error {
	orgs, err := d.service.ListOrgs(v.ctx(), v.who, wire.None{})
	if err != nil {
		return err
	}
	return v.render(orgsPage(v, orgs, made))
}

func (d *door) createOrg(v *visit) error {
	name, err := model.ParseName(v.form("name"))
	if err != nil {
		return err
	}
	made, err := d.service.CreateOrg(v.ctx(), v.who, wire.OrgRef{Name: name})
	if err != nil {
		return err
	}
	return d.renderOrgs(v, &made)
}

func (d *door) inviteFirstOwner(v *visit) error {
	name, err := v.name()
	if err != nil {
		return err
	}
	made, err := d.service.InviteFirstOwner(v.ctx(), v.who, wire.OrgRef{Name: name})
	if err != nil {
		return err
	}
	return d.renderOrgs(v, &made)
}
