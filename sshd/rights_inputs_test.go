package sshd

import (
	"context"

	"mend/internal/model"
	"mend/internal/service"
	"mend/internal/testing/servicetest"
	. "mend/internal/testing/testenv"
	"mend/internal/wire"
)

const projectSkills = `"kind":"project-skills","name":"project-skills","project":"$SKILLED"`

const oneSkill = "--b\r\nContent-Disposition: form-data; name=file; filename=\"lint/SKILL.md\"\r\n\r\n---\nname: lint\ndescription: Lint.\n---\n\r\n" + oneFile

// A request cannot name another person's source, so the other roles get their own, which are empty. $OWN is a file in the
// creator's dotfiles, and $OWN_KEY is the archive key under which a launch received those dotfiles.
var inputArea = area{
	rows: []row{
		{"skills.list", asDeclared, theirOwn, `{"kind":"skills","name":"skills"}`},
		{"skills.list", asDeclared, notFound, `{` + projectSkills + `}`},
		{"source.push", maintainers, notFound, `{` + projectSkills + `}`},
		{"source.delete", maintainers, notFound, `{` + projectSkills + `,"path":"review"}`},
		{"source.log", maintainers, notFound, `{` + projectSkills + `}`},
		{"source.purge", maintainers, notFound, `{` + projectSkills + `}`},
		{uploadPack, maintainers, notFound, `/project-skills/$SKILLED.git`},

		{"source.files", itsPerson, notFound, `{"kind":"dotfiles","name":"dotfiles","path":"$OWN"}`},
		{"source.log", itsPerson, notFound, `{"kind":"dotfiles","name":"dotfiles","path":"$OWN"}`},
		{"source.diff", itsPerson, notFound, `{"kind":"dotfiles","name":"dotfiles","path":"$OWN"}`},
		{"source.delete", itsPerson, notFound, `{"kind":"dotfiles","name":"dotfiles","path":"$OWN"}`},
		{"content.cat", itsPerson, notFound, `{"key":"$OWN_KEY","path":".profile"}`},
		{"content.pull", itsPerson, notFound, `{"key":"$OWN_KEY"}`},
		{"launch.download", itsPerson, notFound, `{"key":"$OWN_KEY"}`},
		{"launch.tree", itsPerson, notFound, `{"key":"$OWN_KEY"}`},
		{string(wire.ListReceived.Name), itsPerson, notFound, `{"key":"$OWN_KEY"}`},

		{"GET /received/{key}", itsPerson, notFound, "/received/$OWN_KEY"},
		{"GET /received/{key}/raw/{path...}", itsPerson, notFound, "/received/$OWN_KEY/raw/.profile"},
		{"GET /received/{key}/archive", itsPerson, notFound, "/received/$OWN_KEY/archive"},
		{"GET /settings/home", members, theirOwn, "/settings/home"},
		{"GET /settings/home/{kind}", itsPerson, notFound, "/settings/home/dotfiles?path=$OWN"},
		{"POST /settings/home/{kind}/remove", itsPerson, notFound, "/settings/home/dotfiles/remove path=$OWN"},
		{"POST /settings/home/{kind}/upload", members, theirOwn, "/settings/home/skills/upload " + oneSkill},
		{"POST /projects/{name}/skills/upload", maintainers, notFound, "/projects/$SKILLED/skills/upload " + oneSkill},
		{"GET /projects/{name}/skills", members, notFound, "/projects/$SKILLED/skills?path=review/SKILL.md"},
		{"POST /projects/{name}/skills/remove", maintainers, notFound, "/projects/$SKILLED/skills/remove path=review"},
	},
	variables: map[string]func(*world) string{
		"SKILLED": func(w *world) string {
			project := model.NewID[model.Name]()
			w.makeProject(project)
			w.Give(w.people[creator].Actor, model.SkillsOf(project), servicetest.Files{"review/SKILL.md": servicetest.SkillText("review", confidential)})
			return string(project)
		},
		"OWN": func(w *world) string {
			path := model.NewID[model.Path]()
			w.Give(w.people[creator].Actor, model.Dotfiles.Of(""), servicetest.Files{path: confidential})
			return string(path)
		},
		"OWN_KEY": func(w *world) string {
			ctx, hangUp := context.WithCancel(w.t.Context())
			defer hangUp()
			who := w.people[creator].Actor
			w.Give(who, model.Dotfiles.Of(""), servicetest.Files{".profile": confidential})
			plan := Must(service.Call(ctx, w.Service, who, wire.OpenLaunch, wire.Launch{Project: "api", Command: []string{"true"}}))(w.t)
			return string(plan.Sources[1].Key)
		},
	},
}
