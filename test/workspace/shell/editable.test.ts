import { execFileSync, spawnSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { needs } from '../../support/needs.ts';
import { tempDir, writeFiles } from '../../support/repo.ts';
import { createStage } from './stage.ts';

const hasPython = spawnSync('python3', ['-c', 'import venv']).status === 0;

/** The two forms in which setuptools writes an editable install. */
const editable = (root) => ({
  'nested.pth': `${root}/src\n`,
  'flat.pth': 'import __editable___flat_finder\n',
  '__editable___flat_finder.py': `import sys, importlib.util
MAPPING = {'flat': '${root}/lib/flat'}
class Finder:
    def find_spec(name, *rest):
        if name in MAPPING: return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
`,
});

test.runIf(needs('editable installs', hasPython, 'Install Python 3.'))(
  "without a sandbox, my environment's editable installs import the worktree and not my checkout",
  async () => {
    const packages = (word) => ({
      'src/nested/__init__.py': `WORD = '${word}'\n`,
      'lib/flat/__init__.py': `WORD = '${word}'\n`,
    });
    const environment = tempDir();
    execFileSync('python3', ['-m', 'venv', '--without-pip', environment]);
    vi.stubEnv('PATH', `${environment}/bin:${process.env.PATH}`);
    const { repo, checkout, bash } = await createStage({ sandbox: 'off' }, packages('mine'));
    const site = execFileSync('python3', ['-c', 'import site; print(site.getsitepackages()[0])']);
    writeFiles(String(site).trim(), editable(repo.root));
    writeFiles(checkout.root, packages('theirs'));

    const { text } = await bash('python3 -Bc "import nested, flat; print(nested.WORD, flat.WORD)"');

    expect(text).toBe('theirs theirs\n');
  },
);
