import { posix } from 'node:path';
import { headline, listOf } from '../../../machines/shared/text.ts';
import type { SettingsFile } from '../../project/claude-settings.ts';
import type { ProjectFiles } from '../../project/files.ts';
import { sectionsOf } from '../../project/instructions.ts';
import { nestedAmong } from '../../project/nested-instructions.ts';
import type { Project } from '../../project/project.ts';
import { skippingFaults } from '../../project/reading.ts';
import { withUserFiles } from '../../project/user-files.ts';
import { readProject } from '../../run/settings/project-settings.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { filesOnDisk, pathsAt } from '../../workspace/project-files.ts';

/** Files of other agents that no run reads, and what a user may expect of them. */
const UNSUPPORTED = new Map([
  ['.claude/commands', 'there are no slash commands'],
  ['.cursorrules', 'import it in AGENTS.md'],
  ['.cursor/rules', 'import them in AGENTS.md'],
  ['.github/copilot-instructions.md', 'import it in AGENTS.md'],
  ['GEMINI.md', 'import it in AGENTS.md'],
]);

/** Roles, rules and skills are named by their folder, since there may be hundreds. */
const COLLECTION = /^(~\/)?\.(claude|agents)\/(agents|rules|skills)\//;

/** Loads the project, and says what becomes of each agent file, in a line for each kind. */
export async function surveyAgentFiles(repository: Repository, env?: NodeJS.ProcessEnv) {
  const files = withUserFiles(filesOnDisk(repository.root), env);
  const read = new Set<string>();
  const watch = (watched: ProjectFiles): ProjectFiles => ({
    ...watched,
    async read(path) {
      const text = await watched.read(path);
      if (text !== undefined) read.add(path);
      return text;
    },
  });

  const project = await readProject(repository, { base: repository.head, env }, watch);
  const warnings = [...project.warnings];
  const warn = (warning: string) => void warnings.push(warning);

  const committed = repository.head ? await pathsAt(repository, repository.head) : [];
  const nested = nestedAmong(committed).filter((path) => !read.has(path));
  for (const path of nested) await skippingFaults(sectionsOf(files, [path], warn), warn);

  const names = new Set([...read].map((path) => COLLECTION.exec(path)?.[0] ?? path));
  const lines = [
    ...(names.size > 0 ? [`Read at the start: ${listOf([...names])}`] : []),
    ...(nested.length > 0 ? [`Read when an agent touches their folder: ${listOf(nested)}`] : []),
    ...project.settingsFiles.flatMap(describeSettings),
    ...project.hooks.map(describeHook),
  ];

  for (const [path, consequence] of UNSUPPORTED) {
    const beside = await files.list(posix.dirname(path)).catch((): string[] => []);
    const isUsed = [...read].some((other) => other.startsWith(path));
    if (beside.includes(posix.basename(path)) && !isUsed) {
      warn(`Not supported: ${path} (${consequence}).`);
    }
  }

  return { project, lines, warnings };
}

function describeSettings({ path, deny, deniedTools, ask, allow, unused }: SettingsFile): string[] {
  const parts: [string, string[]][] = [
    ['honoured, deny', [...deny, ...deniedTools]],
    ['needs trust, allow', allow],
    ['honoured as exceptions to allow, ask', ask],
    ['no effect here', unused],
  ];
  const lines = parts.flatMap(([fate, names]) =>
    names.length > 0
      ? `${path}: ${fate}: ${listOf(
          names.map((name) => headline(name)),
          12,
        )}`
      : [],
  );
  return lines.length > 0 ? lines : [`${path}: no rules`];
}

function describeHook({ event, matcher, command }: Project['hooks'][number]): string {
  return `Hook, needs trust: ${event}${matcher && ` on ${headline(matcher)}`}: ${headline(command)}`;
}
