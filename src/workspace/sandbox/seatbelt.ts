import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import type { View } from './backend.ts';
import { fileRules, writablePaths } from './file-rules.ts';

/** Not /dev as a whole, which has the user's terminals. */
const DEVICES = ['null', 'zero', 'random', 'urandom', 'stdin', 'stdout', 'stderr', 'dtracehelper'];

const RESOLVER_SOCKET = '/private/var/run/mDNSResponder';
const RESOLVER_SERVICES = [
  'com.apple.SystemConfiguration.DNSConfiguration',
  'com.apple.SystemConfiguration.configd',
  'com.apple.dnssd.service',
];

const literal = (path: string) => `(literal ${JSON.stringify(path)})`;

/** The library's profile for a view, and after it the rules that it has no option for. The last match wins. */
export function seatbeltProfile(view: View): string {
  const { reach, ownPorts = [], downloads = false } = view;
  const writable = writablePaths(view);

  const commandLine = wrapCommandWithSandboxMacOS({
    ...fileRules(view),
    command: ':',
    binShell: '/bin/sh',
    // Without this every Unix socket is open, the run's own and Docker's too.
    needsNetworkRestriction: true,
    allowUnixSockets: [...writable, ...(reach === 'host' ? [RESOLVER_SOCKET] : [])],
    allowMachLookup: reach === 'host' ? RESOLVER_SERVICES : [],
    allowLocalBinding: reach === 'host' || reach === 'loopback',
    allowLocalPorts: [...(Array.isArray(reach) ? reach : []), ...ownPorts],
    // Go and pip ask the system to verify certificates, and that service can reach the network.
    enableWeakerNetworkIsolation: downloads,
  });

  return [
    profileIn(commandLine),
    // `(deny default)` leaves other processes' environments readable, and Partitur's has the keys.
    '(deny process-info*)',
    '(allow process-info* (target same-sandbox))',
    // /etc, /var and /tmp are links, and many programs on PATH are.
    '(allow file-read-metadata (vnode-type SYMLINK))',
    `(allow file-read* file-write* (subpath "/dev/fd") ${DEVICES.map((name) => literal(`/dev/${name}`)).join(' ')})`,
    // The runtime works in these folders, so a command must not swap one for a link.
    ...writable.map((path) => `(deny file-write-unlink ${literal(path)})`),
    ...ownPorts.map(
      (port) => `(allow network-bind network-inbound (local ip "localhost:${port}"))`,
    ),
    ...(reach === 'host' ? ['(allow network-outbound (remote ip "*:*"))'] : []),
  ].join('\n');
}

/** The rest of the library's command line is of no use: it copies variables from this process. */
function profileIn(commandLine: string): string {
  const quoted = / \/usr\/bin\/sandbox-exec -p '(\(version 1\)\n.*)' \/bin\/sh -c :$/s.exec(
    commandLine,
  );
  if (!quoted?.[1]) throw new Error('sandbox-runtime made no Seatbelt profile.');

  return quoted[1].replaceAll(`'"'"'`, "'");
}
