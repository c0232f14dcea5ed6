export type { Answer, ErrorAnswer, Part, StreamedAnswer } from './answer.ts';
export { bash, call, complete, edit, read, say, send, write } from './answer.ts';
export { relay } from './relay.ts';
export type { RequestBody } from './request.ts';
export type { CallMade, MailSeen, Scene } from './scene.ts';
export type { Responder, ScriptedModel, ScriptedModelOptions, ScriptedRequest } from './server.ts';
export { startScriptedModel } from './server.ts';
export type { Improviser, Script, ScriptedMember, ScriptedTask, TeamScript } from './team.ts';
export { inTurn, scriptedTeam } from './team.ts';
