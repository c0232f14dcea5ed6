/** Each chart's module adds its types to `Charts`. Published declarations see that only if they name it. */
export type ChartModules = [
  typeof import('./approval/index.ts'),
  typeof import('./board/index.ts'),
  typeof import('./call/index.ts'),
  typeof import('./final-review/index.ts'),
  typeof import('./lead/index.ts'),
  typeof import('./limiter/index.ts'),
  typeof import('./merge-queue/index.ts'),
  typeof import('./plan-gate/index.ts'),
  typeof import('./run/index.ts'),
  typeof import('./shutdown/index.ts'),
  typeof import('./subagent/index.ts'),
  typeof import('./task/index.ts'),
  typeof import('./team/index.ts'),
  typeof import('./teammate/index.ts'),
  typeof import('./turn/index.ts'),
];
