import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { bash, complete, write } from '../../dist/testing.js';
import { range } from '../support/figures.js';
import { withServer } from '../support/loopback.js';
import { withScriptedRun } from '../support/scripted-run.js';
import { uneven } from '../support/uneven.js';

const KB = 1024;

/** curl fetches `count` packages, eight at a time. The server times it, so no start-up counts. */
async function measure(count) {
  const { below } = uneven();
  const sizes = range(count).map(() => KB * (1 + below(below(20) === 0 ? 4_000 : 100)));
  const bytes = Buffer.alloc(Math.max(...sizes));
  const clients = new Map();

  const serve = ({ url }, response) => {
    const [, client, n] = url.split('/');
    const seen = clients.get(client) ?? { firstAt: performance.now(), served: 0 };
    clients.set(client, seen);

    response.end(bytes.subarray(0, sizes[n]), () => {
      seen.served += 1;
      seen.ms = performance.now() - seen.firstAt;
    });
  };
  const timeOf = (client) => {
    const { served, ms } = clients.get(client) ?? { served: 0 };
    if (served !== count) throw new Error(`${client}: only ${served} packages were fetched.`);
    return ms;
  };

  return withServer(serve, async (url) => {
    const curl = (client, flags) =>
      `curl -fsS --no-progress-meter -Z --parallel-max 8 ${flags} '${url}/${client}/[0-${count - 1}]' > /dev/null`;
    await promisify(execFile)('sh', ['-c', curl('direct', '')], {
      env: { PATH: process.env.PATH },
    });

    // The loopback is otherwise reached directly, where the sandbox has its own.
    const proxied = '--noproxy ""';
    const script = [
      bash(curl('plain', proxied)),
      bash(curl('tunnel', `${proxied} --proxytunnel`)),
      [write('done', ''), complete()],
    ];
    const team = { members: ['ann'], tasks: { t: { script } } };
    await withScriptedRun({ team, flags: ['--check=true', '--allow=Domain(127.0.0.1)'] }, () => {});

    return {
      direct: timeOf('direct'),
      'through the proxy, tunnelled as HTTPS is': timeOf('tunnel'),
      'through the proxy, plain HTTP': timeOf('plain'),
    };
  });
}

export default { unit: 'downloads', usual: 200, measure };
