import type { Project } from './project.ts';

type Permissions = Pick<Project, 'settingsFiles' | 'hooks'>;

/** What in Claude Code's settings would run a command or widen a permission, under its name. */
export function permissionsOfSettings({ settingsFiles, hooks }: Permissions): [string, unknown][] {
  return [
    ...settingsFiles
      .filter(({ allow }) => allow.length > 0)
      .map(({ path, allow }): [string, unknown] => [`${path} allow`, allow]),
    ...hooks.map(({ event, matcher, condition, command }): [string, unknown] => [
      `${event} hook`,
      { ...(matcher && { matcher }), ...(condition && { if: condition }), command },
    ]),
  ];
}

export function withoutPermissions({ settingsFiles }: Permissions): Permissions {
  return { settingsFiles: settingsFiles.map((file) => ({ ...file, allow: [] })), hooks: [] };
}

/** The rules that narrow the repository's allow rules. Once one goes, those are wider. */
export function limitsOfSettings({ settingsFiles }: Permissions): string[] {
  const allows = settingsFiles.some(({ allow }) => allow.length > 0);
  return allows ? settingsFiles.flatMap(({ deny, ask }) => [...deny, ...ask]) : [];
}
