import { defineConfig } from 'vitest/config';

const ALL = ['test/**/*.test.ts', 'examples/**/*.test.js'];

/** These need servers or registries, and have a configuration each. */
const APART = ['cluster', 'projects', 'upgrade', 'providers', 'local-model', 'agents/real'].map(
  (suite) => `test/${suite}/**`,
);

/** Files that take over ten seconds, or that mock a module. The rest must fit in two minutes. */
const SLOW = [
  'examples/**/*.test.js',
  ...[
    'acp/*',
    'agents/teammate',
    'cli/*',
    'continue/*',
    'control/deny-seams',
    'delivery/land',
    'diagram/picture',
    'interactive/{follow-up,terminal}',
    'jobs/{coverage,done,feature,preflight,review,workflow}',
    'library/{custom-tools,endpoints}',
    'manual/{guides,team-view}',
    'model/{choice,contract,proxy}',
    'protocol/{drawing,run}',
    'recovery/{api-faults,damage,every-commit,loops,processes,stored-paths,windows}',
    'start/*',
    'team/{conflicts,mail}',
    'tracing/*',
    'verdict/{property,protection,ratchet,scratch}',
    'verify/{checker,command,guards}',
    'web/{charts,morning-after,page,seams,steering}',
    'workspace/git/{copies,deliver,meant,submodules,toolchains}',
    'workspace/shell/shell',
  ].map((files) => `test/${files}.test.ts`),
];

// Most tests wait on processes and sockets, so more workers than cores still pay.
const shared = { maxWorkers: 4, testTimeout: 60_000, hookTimeout: 60_000 };

const projects = [
  // A worker loads the source once, and not for each file.
  {
    test: { ...shared, name: 'quick', include: ALL, exclude: [...APART, ...SLOW], isolate: false },
  },
  { test: { ...shared, name: 'slow', include: SLOW } },
];

export default defineConfig(({ mode }) => ({
  test: mode === 'record' ? { ...shared, include: ['test/recovery/record.ts'] } : { projects },
}));
