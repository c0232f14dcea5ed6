import { complete, write } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { withScriptedRun } from '../support/scripted-run.js';
import { uneven } from '../support/uneven.js';

const hook = (matcher) => [{ matcher, hooks: [{ type: 'command', command: 'cat > /dev/null' }] }];

const CASES = {
  'no hook': {},
  'a hook that matches none': { PreToolUse: hook('Bash') },
  'a hook before and after each': { PreToolUse: hook('Write'), PostToolUse: hook('Write') },
};

async function measure(count) {
  const { code, path } = uneven();
  const script = [...range(count).map((n) => write(path(n), code(10))), complete()];
  const team = { members: ['ann'], tasks: { t: { script } } };
  const times = {};

  for (const [name, hooks] of Object.entries(CASES)) {
    const files = { '.claude/settings.json': JSON.stringify({ hooks }) };
    const flags = ['--trust', '--check=true'];
    times[`\`run\`, ${name}`] = await withScriptedRun({ team, files, flags }, ({ ms }) => ms);
  }
  return times;
}

export default { unit: 'writes', usual: 10, measure };
