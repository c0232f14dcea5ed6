import type { Repository } from '../git/repository.ts';
import { spawnGit } from '../git/run.ts';
import type { Setup } from '../workspace.ts';

/** One step that only fetches and installs what manifests and lockfiles name. */
export const INSTALL =
  /^(cd \S+|(npm (ci|install)|(pnpm|yarn|bun|poetry) install|yarn|uv sync|cargo fetch|go mod download)( -[\w=-]+)*)$/;

/** What makes an install build from the project's own sources, and the files that can say so. */
const BUILDS: [pattern: string, ...files: string[]][] = [
  ['"((pre|post)?(install|prepare)|prepublish)"\\s*:|"file:|"injected"', '**/package.json'],
  [
    'build-backend.*(maturin|meson|scikit)|Extension\\(|ext.modules|hooks\\.custom',
    '**/pyproject.toml',
    '**/setup.py',
  ],
  ['.', '**/binding.gyp'],
];

/** Whether each step of the command has one of these forms. */
export function hasOnly(forms: RegExp[], { command }: Setup): boolean {
  return command.split('&&').every((step) => forms.some((form) => form.test(step.trim())));
}

/** Whether the output of a set-up follows from manifests and lockfiles alone, and so can be reused. */
export async function isPlainInstall(
  { root }: Repository,
  commit: string,
  setup: Setup,
): Promise<boolean> {
  if (!setup.detected && !hasOnly([INSTALL], setup)) return false;

  const searches = BUILDS.map(([pattern, ...files]) =>
    spawnGit(
      root,
      ['grep', '-qE', '-e', pattern, commit, '--', ...files.map((file) => `:(glob)${file}`)],
      { accept: [0, 1] },
    ),
  );
  return (await Promise.all(searches)).every(({ code }) => code === 1);
}
