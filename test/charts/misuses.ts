// Compiled by types.test.ts and never run. A marked line that compiles is itself an error.

import type { Actor } from '../../machines/shared/select.ts';
import { isIn } from '../../machines/shared/view.ts';
import { and, not, or, withEvent } from '../../machines/shared/with-event.ts';
import { taskSetup } from '../../machines/task/setup.ts';

const state = taskSetup.createStateConfig;

state({
  on: {
    CLAIM: [
      { guard: withEvent('claimantMustPlan'), actions: withEvent('grantLease') },
      {
        guard: and(['isReadOnly', or(['claimantIsFree', not('claimantHasTheRole')])]),
        actions: withEvent('refuse', 'role'),
      },
    ],
  },
});

// @ts-expect-error: the guard needs its event.
state({ on: { CLAIM: { guard: 'claimantMustPlan' } } });
// @ts-expect-error: the action needs its event.
state({ on: { CLAIM: { actions: 'grantLease' } } });
// @ts-expect-error: the guard is for another event.
state({ on: { FAIL: { guard: withEvent('claimantMustPlan') } } });
// @ts-expect-error: the action is for another event.
state({ on: { FAIL: { actions: withEvent('grantLease') } } });
// @ts-expect-error: so is this one, though the choice exists.
state({ on: { FAIL: { actions: withEvent('refuse', 'role') } } });
// @ts-expect-error: there is no such choice.
state({ on: { CLAIM: { actions: withEvent('refuse', 'whim') } } });
// @ts-expect-error: any event may enter a state.
state({ entry: withEvent('grantLease') });

// @ts-expect-error: the wrong event, inside not().
state({ on: { FAIL: { guard: not('claimantMustPlan') } } });
// @ts-expect-error: the wrong event, inside and().
state({ on: { FAIL: { guard: and(['isFromTheOwner', 'claimantMustPlan']) } } });
// @ts-expect-error: the wrong event, three deep.
state({ on: { FAIL: { guard: or(['isReadOnly', and([not('claimantMustPlan')])]) } } });
// @ts-expect-error: there is no such guard.
state({ on: { FAIL: { guard: and(['isReadOnly', 'isLucky']) } } });

declare const task: Actor<'task'>;
isIn(task, 'integrating.queued');
// @ts-expect-error: there is no such state.
isIn(task, 'integrating.waiting');
