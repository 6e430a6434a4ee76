package main

import (
	"context"
	"strconv"

	"mend/internal/model"
	"mend/internal/wire"
)

type skillsCmd struct {
	Push skillsPushCmd `cmd:"" help:"Add or replace one skill, or each in a directory."`
	List skillsListCmd `cmd:"" aliases:"ls" help:"List the skills."`
	Show skillsShowCmd `cmd:"" help:"Print a skill's SKILL.md."`
	Rm   skillsRmCmd   `cmd:"" help:"Remove a skill."`
	inputHistory[library]
}

type library struct {
	Project model.Name `short:"p" placeholder:"PROJECT" help:"The project's library, in place of your own."`
}

func (l library) ref() model.SourceRef { return model.SkillsOf(l.Project) }

type skillsPushCmd struct {
	library
	Dir     string   `arg:"" help:"A directory with a SKILL.md, or a directory of such directories."`
	Names   []string `arg:"" optional:"" name:"name" help:"Take only these skills from it."`
	Replace bool     `help:"Remove every other skill from the library."`
	pushFlags
}

func (c skillsPushCmd) Run(ctx context.Context, a *app) error {
	return c.push(ctx, a, wire.PushRequest{SourceRef: c.ref(), Replace: c.Replace}, c.Dir, c.Names...)
}

type skillsListCmd struct{ library }

func (c skillsListCmd) Run(ctx context.Context, a *app) error {
	return report(ctx, a, wire.ListSkills, wire.ContentRef{SourceRef: c.ref()}, func(skills []model.Skill) {
		if len(skills) == 0 {
			a.Infof("%s is empty", c.ref())
			a.Hintf("%s DIR", c.ref().Hint("push"))
			return
		}
		var rows [][]string
		for _, skill := range skills {
			rows = append(rows, []string{string(skill.Name), strconv.Itoa(skill.Files), skill.Bytes.String(), model.Shorten(string(skill.Description), 80)})
		}
		a.Table([]string{"NAME", "FILES", "SIZE", "DESCRIPTION"}, rows)
	})
}

type skillArg struct {
	library
	Name model.Path `arg:"" help:"The skill, as mend skills list shows it."`
}

type skillsShowCmd struct{ skillArg }

func (c skillsShowCmd) Run(ctx context.Context, a *app) error {
	path := c.Name
	if path.Dir() == "" {
		path = path.Join(model.SkillFile)
	}
	return cat(ctx, a, wire.ContentPath{ContentRef: wire.ContentRef{SourceRef: c.ref()}, Path: path})
}

type skillsRmCmd struct{ skillArg }

func (c skillsRmCmd) Run(ctx context.Context, a *app) error {
	return removeFromInput(ctx, a, c.ref(), c.Name)
}
