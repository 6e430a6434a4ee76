package secret

import (
	"context"
	"slices"

	"mend/internal/model"
	"mend/internal/server/access"
	"mend/internal/server/db"
	"mend/internal/wire"
)

// OpenSettings returns the decrypted settings for a launch to the person who started it, and records their names. It is refused
// once the launch's snapshot is sealed or the launch has ended.
func (s *Settings) OpenSettings(ctx context.Context, who access.Actor, req wire.SettingsWanted) (given wire.SettingsGiven, err error) {
	err = s.Gate.WriteOwn(ctx, who, func(q *db.Queries) error {
		launch, err := access.FindOwnLaunch(ctx, q, who, req.Snapshot)
		if err != nil {
			return err
		}
		if launch.Launch.SealedAt != nil || launch.Launch.EndedAt != nil {
			return model.Conflict.Errorf("secrets are given only to a launch that is about to start")
		}
		rows, err := sessionSettings(ctx, q, launch.Session)
		if err != nil {
			return err
		}
		if given, err = s.decryptWanted(launch.Project, rows, req); err != nil {
			return err
		}
		for _, setting := range given.Settings {
			if err := q.InsertLaunchSetting(ctx, launch.Launch.ID, setting.Kind, setting.Name); err != nil {
				return err
			}
			if !setting.Kind.OfProject() {
				continue
			}
			if added, err := q.SeeVariable(ctx, who.ID, launch.Session.ProjectID, setting.Name); err != nil {
				return err
			} else if added > 0 {
				given.New = append(given.New, setting.Name)
			}
		}
		return nil
	})
	return given, err
}

func (s *Settings) decryptWanted(project model.Name, rows []db.Setting, req wire.SettingsWanted) (given wire.SettingsGiven, err error) {
	for _, row := range rows {
		switch ref := settingRef(row); {
		case ref.Kind == model.SecretFile && !req.Files, ref.Kind == model.Connection && !slices.Contains(req.Logins, ref.Name):
			given.Unwanted = append(given.Unwanted, ref)
		case req.Kept == nil, ref.Kind == model.Connection, slices.Contains(*req.Kept, ref):
			switch value, err := s.Cipher.Decrypt(SettingRow(row.Holder, ref), row.Sealed); {
			case err == nil:
				given.Settings = append(given.Settings, model.SettingValue{SettingRef: ref, Value: value})
			case ref.Kind == model.Variable:
				given.Damaged = append(given.Damaged, ref.Name)
			default:
				return given, errCannotDecrypt(project, ref, err)
			}
		}
	}
	return given, nil
}

func errCannotDecrypt(project model.Name, ref model.SettingRef, cause error) error {
	switch err := model.Damaged.Errorf("%s: %v", ref, cause); ref.Kind {
	case model.SecretFile:
		return err.WithCode(model.CodeSecretFileDamaged)
	case model.Connection:
		return err.WithFields(model.CodeLoginDamaged, model.ErrorFields{Provider: ref.Name})
	default:
		return err.WithFields(model.CodeVariableDamaged, model.ErrorFields{Project: project, Variable: ref.Name})
	}
}

// Received returns the names of the settings that a launch was given.
func (s *Settings) Received(ctx context.Context, who access.Actor, launch db.FindLaunchesRow) (out model.SettingsReceived, err error) {
	rows, err := s.DB.LaunchSettings(ctx, launch.Launch.ID)
	if err == nil && launch.Launch.Resumes != "" {
		// A kept workspace has the variables that it started with, whatever the project has now.
		var first []db.LaunchSetting
		first, err = s.DB.LaunchSettings(ctx, launch.Launch.Resumes)
		rows = append(slices.DeleteFunc(rows, isVariable), slices.DeleteFunc(first, func(row db.LaunchSetting) bool { return !isVariable(row) })...)
	}
	lists := map[model.SettingKind]*[]model.SettingName{
		model.Variable: &out.Variables, model.Secret: &out.Secrets, model.SecretFile: &out.Files, model.Connection: &out.Logins,
	}
	for _, row := range rows {
		out.Personal = out.Personal || !row.Kind.OfProject()
		if list := lists[row.Kind]; list != nil && (row.Kind.OfProject() || launch.Session.AccountID == who.ID) {
			*list = append(*list, row.Label)
		}
	}
	return out, err
}

func isVariable(row db.LaunchSetting) bool { return row.Kind == model.Variable }
