import type { ApprovalContext } from './types.ts';

export function membersOf({ scope }: ApprovalContext) {
  return scope.kind === 'team' ? scope.members : [];
}
