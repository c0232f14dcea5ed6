import { posix } from 'node:path';
import { listOf } from '../../machines/shared/text.ts';
import type { ProjectFiles } from '../project/files.ts';
import { sectionsOf } from '../project/instructions.ts';
import { nestedAmong } from '../project/nested-instructions.ts';
import { loadProject } from '../project/project.ts';
import { skippingFaults } from '../project/reading.ts';
import { withUserFiles } from '../project/user-files.ts';
import type { Repository } from '../workspace/git/repository.ts';
import { filesOnDisk, pathsAt } from '../workspace/project-files.ts';

/** Files of other agents that no run reads, and what a user may expect of them. */
const UNSUPPORTED = new Map([
  ['.claude/settings.json', 'its permissions and hooks do not apply'],
  ['.claude/settings.local.json', 'its permissions and hooks do not apply'],
  ['~/.claude/settings.json', 'its permissions and hooks do not apply'],
  ['.claude/commands', 'there are no slash commands'],
  ['~/.claude/skills', "agents can read only the repository's skills"],
  ['~/.claude/rules', 'import them in ~/.claude/CLAUDE.md'],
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
  const watched: ProjectFiles = {
    ...files,
    async read(path) {
      const text = await files.read(path);
      if (text !== undefined) read.add(path);
      return text;
    },
  };

  const project = await loadProject(watched, repository.folder);
  const warnings = [...project.warnings];
  const warn = (warning: string) => void warnings.push(warning);

  const committed = repository.head ? await pathsAt(repository, repository.head) : [];
  const nested = nestedAmong(committed).filter((path) => !read.has(path));
  for (const path of nested) await skippingFaults(sectionsOf(files, [path], warn), warn);

  const names = new Set([...read].map((path) => COLLECTION.exec(path)?.[0] ?? path));
  const lines = [
    ...(names.size > 0 ? [`Read at the start: ${listOf([...names])}`] : []),
    ...(nested.length > 0 ? [`Read when an agent touches their folder: ${listOf(nested)}`] : []),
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
