import type { Method } from './operations.ts';

export type Route = [method: 'get' | 'post', path: string];

/** The operations that the HTTP API offers. Their input is the `{id}` of the path, with the query or the JSON body. */
export const ROUTES = {
  browse: ['get', '/tasks'],
  show: ['get', '/tasks/{id}'],
  logPage: ['get', '/tasks/{id}/logs'],
  diffStart: ['get', '/tasks/{id}/diff'],
  diffFiles: ['get', '/tasks/{id}/files'],
  report: ['get', '/tasks/{id}/report'],
  auditOfTask: ['get', '/tasks/{id}/audit'],
  chain: ['get', '/tasks/{id}/chain'],
  add: ['post', '/tasks'],
  retry: ['post', '/tasks/{id}/retry'],
  accept: ['post', '/tasks/{id}/accept'],
  merge: ['post', '/tasks/{id}/merge'],
  check: ['post', '/tasks/{id}/check'],
  revert: ['post', '/tasks/{id}/revert'],
  cancel: ['post', '/tasks/{id}/cancel'],
  tell: ['post', '/tasks/{id}/tell'],
  addPlan: ['post', '/plans'],
  cancelPlan: ['post', '/plans/cancel'],
  issues: ['post', '/issues'],
  repos: ['get', '/repos'],
  inboxSummary: ['get', '/notices/summary'],
  inbox: ['get', '/notices'],
  attention: ['get', '/attention'],
  ack: ['post', '/notices/ack'],
  status: ['get', '/status'],
  session: ['get', '/session'],
  activity: ['get', '/activity'],
  timeline: ['get', '/timeline'],
  stats: ['get', '/stats'],
  pause: ['post', '/pause'],
  resume: ['post', '/resume'],
  drain: ['post', '/drain'],
} satisfies Partial<Record<Method, Route>>;

export type Routed = keyof typeof ROUTES;
