/** Ready tasks are handed out unasked, so one who has none would wait for it in vain. */
export const NO_TASK =
  'You have no task, so you have no workspace. If you were asked for work, pass that on to "lead" with send_message: only the Lead creates tasks. Then end your turn.';

export const CALL_ERRORS = {
  notOffered: 'This tool is not for you. Use the tools that you were given.',
  noLease: NO_TASK,
  notInRole:
    "Your role may not use this tool, or the user's settings deny it. If the task needs it, call fail_task and say so.",
  readOnly: 'Your access is read-only. Describe the change in your result instead.',
  planRequired:
    'Nothing can be changed until your plan is approved. Reading still works. Call submit_plan.',
  interrupted: 'Interrupted. It may have partly taken effect, so look before you repeat it.',
  notRun: 'Not run, because an earlier call was interrupted.',
  hookWasLost:
    "Not run: the runtime restarted while the user's hook looked at this call. Make it again.",
  outcomeUnknown:
    'The runtime restarted while this call was running, so its outcome is unknown. It was not run again. Look before you repeat it.',
};

export function deniedByRule(reason: string): string {
  return `Not run. ${reason}`;
}

export const POST_HOOK_LOST = "The runtime restarted while the user's hook ran after this call.";

export function blockedByHook(feedback: string): string {
  return `A hook of the user's refuses this call. ${feedback}`.trim();
}

export function stoppedByHook(feedback: string): string {
  return `A hook stopped the run. ${feedback}`.trim();
}

/** A tool's result, with what hooks add to it. */
export function withRemarks(result: string, remarks: (string | undefined)[]): string {
  return [
    result,
    ...remarks.flatMap((text) => (text ? `[From a hook of the user's]\n${text}` : [])),
  ].join('\n\n');
}

export function objectionAfter(feedback: string): string {
  return `The call took effect, but the hook objects. ${feedback}`.trim();
}

export function noSandbox(
  { member, summary }: { member: string; summary: string },
  problem = 'Install bubblewrap.',
): string {
  return `No sandbox works here, and ${member} wants to run \`${summary}\`. ${problem} Or resume with \`--allow RULE\`, with \`--on-ask wait\` to decide each command, or with \`--sandbox off\` to deny what no rule allows.`;
}
