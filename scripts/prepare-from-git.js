// Lets `npm install --global GIT_URL` work. To build a package from git, npm runs a second
// `npm install` in a temporary clone, and that one inherits `--global`. It installs nothing that the
// build needs, and it replaces the package's global folder with a link to the clone.
//
// It would also wipe the dependencies that the first npm is unpacking there. That is why package.json
// has a bundled dependency: npm then unpacks this package before any other.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join, sep } from 'node:path';

const { npm_config_cache: cache, npm_config_global_prefix: prefix } = process.env;
const real = (path) => existsSync(path) && realpathSync(path);
const clone = process.cwd();
const folder = prefix && join(prefix, 'lib/node_modules/partitur');

// The link that `npm link` makes to somebody's own clone must stay.
if (cache && folder && clone.startsWith(real(cache) + sep) && real(folder) === clone) {
  unlinkSync(folder);
  mkdirSync(folder);
  execSync('npm ci --global=false --location=project --include=dev --ignore-scripts --prefix .', {
    stdio: 'inherit',
  });
}
