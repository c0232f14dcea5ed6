// Builds the package when it is packed, or installed from git.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const run = (command) => execSync(command, { stdio: ['ignore', 'inherit', 'inherit'] });

// For `npm install --global git+…`, npm runs this without having installed the build's tools.
if (!existsSync('node_modules/esbuild')) {
  run('npm install --global=false --include=dev --ignore-scripts --prefix .');
}

run('npm run -s build');
run('npm run -s build:types');
