# The words of questions. Phrases are separated by commas, and `a|b` means either word. Articles are left out.
# A phrase also matches with -s, -ing and -ed, unless that form is listed itself. The longest phrase wins.

# They set no condition. The grammar can still see which came before a word.
filler: >-
  a, an, the, is, are, was, were, be, been, being, am, do, does, did, done, doing, have, has, had, having, got, s, ve, re, d, ll, m,
  can, could, would, should, will, may, might, must, please, pls, kindly, thanks, hey, hi, ok, i, we, you, me, us, my, our, ours, mine,
  your, it, its, they, them, their, there, here, this, that, these, those, which, what, whats, whose, where, wherever, whether, how,
  show, list, find, give, tell, name, display, identify, enumerate, locate, search|look|looking for, see, know, want, need, like to,
  let, get me, wonder, curious, help, point out, pull up, bring up, check which|what|whether|if, overview, any, all,
  every, each, some, anything, everything, something, anywhere, somewhere, everywhere, of, in, on, at, to,
  into, onto, from, for, by, via, with, within, inside, among, amongst, across, as, about, out, up, against, per, so, also, too, still,
  currently, now, right now, already, actually, really, just, even, ever, yet, so far, at all, else, presently,
  either, use, used, usage, utilise, utilize, employ, make use, make, made, contain, include, involve, feature, incorporate, consist,
  comprise, built, build, based, rely, relies, relied, reliant, dependent, require, leverage, integrate, integration with, integrated,
  connect to|with, hooked, hook into|up, wired, talk, speak, communicate, interact, touch, hit, contact, access, work with, deal with,
  combine, mix, pair, together, reference, refer, point, call, invoke, query, queries, perform, execute, carry out, issue, expose, offer,
  come, came, sit, appear, occur, happen, exist, present, found, place, spot, case, instance, kind, sort of, type of, library, account,
  tenant, total, in total, overall, altogether, number of, amount of, count, set up, set to, set, in place, defined, reach out,
  specified, out there, existing, actual, whole, entire, running on, run on|with|using|through, powered, take, took, spend, spent, consume,
  burn, get, gets, when, whenever, while, left, lying around, at moment, at some|any point, keep, kept, in same workflow|flow, at same time,
  do with, right there, of any kind|sort, whatsoever, some kind|sort|form of, any kind|sort|form of, as part, involving, plugged into,
  usually, typically, normally, generally, safely, pull in, look at, look like, describe, explain, walk me through, work,
  hello, okay, thank you, cheers, plz, provide, furnish, supply, indicate, specify, state, report, report on, determine, confirm, document each|all|every,
  detail, itemise, itemize, outline, compile, produce list, generate list, inventory, catalog, catalogue, rundown, round up, grep, dig out|up, fish out,
  track|hunt down, flag, highlight, surface, remind me, love to, mind, try to, interested in, able to, by any chance, happen to, perhaps, maybe, possibly,
  quickly, simply, basically, honestly, roughly, presently, nowadays, these days, at present, to date, thus far, up to now, until|till now, of all time, all time,
  therein, thereof, wherein, whereby, herein, upon, during, throughout, towards, toward, such, said, respective, respectively, relevant, applicable, given, certain,
  various, particular, current, he, she, his, her, him, u, im, ive, shall, go and, let s, what|how about,
  hold, possess, carry, own any, lean on, draw on|upon, count on, resort to, tap into, plug into, interface with, link|linked|tied|bound|attached to, hooked up, wire up,
  stuck on|with, on top of, backed by, supplied|provided|offered by, served by, operate, operate on|with|using, work on|using, equipped, furnished, fitted, comes with, apply,
  adopt, engage, embed, mention, concern, relate|related to, regarding, associated, pertain to, necessitate, demand, accept, expect, ask for, declare, define, assign,
  conduct, undertake, get by, manage, do something with, have to, has to, need to, remain, stay, become, turn out, sit around, hang around, exists, live in, presence,
  end up calling|using, order of, sequence of, handle, process data|rows, ultimately, eventually, attached, linked, wired in|up, click, press, pay for, one that|which, since they|it were|was created|made|built,
  since creation, since start|beginning, in first place, at least once, make call|calls to, ask, consult, rope in, bring in, tie into, plug in, sync with, go near, get involved,
  have|has got, figure out, work out, sort out, dig into, look into|through, go over, run me through, break down, summarise which|what, gimme, lemme, wanna, gonna, kinda, sorta,
  literally, definitely, certainly, obviously, essentially, effectively, technically, specifically, explicitly, actively, properly, accidentally, potentially, probably, somehow,
  anyway, anymore, any more, any longer, anyhow, please note, for reference, for record, fyi, asap, real quick, if any, if possible, if there are|is any, end to end, under hood,
  behind scenes, in some way|form|fashion, in any way|form|capacity, one way or another, of ours|mine, we own|maintain, in our setup|estate|workspace|org|company|instance|environment,
  workspace, estate, portfolio, collection, breakdown, summary of, details of|on|about, picture of, sense of, idea of, kinds, sorts, wat, wot, ur, r, whos, hows, wheres, theres, thats,
  subject to, consumer, for purpose of, by means|way of, through use of, with help of, in order to, in place, go ahead, around, here s, one of, out of, which ones of
vague: >-
  itself, themselves, someone, somebody, anyone, anybody, people, user, thing, stuff, data, information, info, row, record, entry, entries, item, content, result, response, reply,
  file, configured, enabled, turned|switched on, explicit, proper, own, outside, external, third party, remote, outbound, outgoing, go|going|goes out,
  incoming, inbound, available, often, frequently, commonly, widely, submission, submitted, event, job, long, big, large, small, tiny, short,
  logic, capability, functionality, support, channel, table, again, mechanism, setting, integration of,
  value, policy, policies, stuff, big, huge, massive, little, by itself|themselves, automatically, automated, automatic, exact, precise, full, complete, worldwide, party, system, tool

symbols:
  # What is asked for.
  workflows: workflow, work flow, flow, automation, pipeline, scenario, canvas, canvases, ones, which one, processes, bot, app, wf, wfs, automatization, automatisation, procedure, playbook
  nodes: node, step, activity, activities, block, action, task, stage, operation, module, component
  edges: edge, connection, link, relation, relationship, wire, arrow, transition
  branches: branch, branches, outcome, possible result|outcome|ending|decision|answer, arm, route, path
  fields: field, variable, parameter, attribute, property, properties
  inputs: input, argument, need|have to pass|send|give|provide|supply to, must|should i|we pass|send|give|provide|supply to
  outputs: output, return, come|comes out, give|gives|hand|hands back, spit out, get|gets back, get|gets out of, yield, return value, s answer|response|reply|result|output
  versions: version, revision, release, publication, saves
  how_many: how many, count how many, how often, how many|much times, how frequently
  who: who, whom, which person|user|author|people|users, by whom
  when: when was|were|did|has, what|which time|date|day, since when

  # Not to be taken for forms of the words above.
  unknown: owns, owned, states, reports, documents, flags, supplies, manager, managers, minds, details, contract, systems, placed, accounts, listed, helps, issues, contacts, offers, cases
  and: and, plus, as well as, along|together|combined|alongside with, alongside, in addition to, and also, but also, "&"
  but: but, though, although, however, whereas, and yet
  or: or, nor, and or, "/"
  both: both
  not: >-
    not, no, never, without, none, neither, lack, missing, miss, omit, skip, avoid, exclude, except, apart|aside from, other than, zero,
    nothing, non, dont, doesnt, didnt, isnt, arent, wasnt, werent, havent, hasnt, hadnt, cannot, cant, wont, free of, devoid of,
    no longer, fail to, nobody, no one, minus, sans, in absence of, absent, besides, barring, save for, with exception of, leave out,
    ignore, devoid, never once, not once
  indirectly: >-
    indirectly, directly or|and indirectly, directly or not|otherwise, transitively, through|via|including|counting subworkflow|subflow, through|via|including|counting sub workflow|flow,
    through|via|including|counting|and|or its|their subworkflow|subflow|callees|dependencies, through|via|including|counting|and|or its|their sub workflow|flow, including|counting what it|they call
  why: why, how come, what made|makes|caused|causes|cause, what is|s causing|making, reason, root cause, cause of
  share: percentage, percent, share of, fraction, proportion
  same: same, in common, overlapping
  only: only, solely, exclusively, purely, nothing but
  if: if, suppose, supposing, in case

  after: >-
    after, following, follow, downstream, downstream of|from, later than, preceded by, fed by|from, behind, subsequent to,
    reachable|reached from, receive from, receive data|input from, on result|output|response of|from, get|take data|input from, triggered after
  before: >-
    before, prior to, ahead of, upstream, upstream of|from, earlier than, precede, followed by, then, and then|later|afterwards|subsequently|next|finally,
    and after that|it|this, and afterwards, only then, goes|go on to, hand|hands off|over, continue to|with, succeeded by, straight|directly into, lead to|into, feed, feed into|to, flow into|to, reach, go to|into, goes|gone|went to|into, hand|hands off|over to, in front of, "->"
  beforehand: first, beforehand, before it|them|that|this, earlier, previously, prior, preceding, in advance, up front
  afterwards: afterwards, afterward, after it|them|that|this, later, later on, subsequently, subsequent, next
  directly: directly, direct, immediately, immediate, right, straight, straight away
  between: between, in between, inbetween, between them, in middle, along|on way, intervening, in between them, between two
  through: through, go|going|pass|passing through|by, first go|going|pass|passing through

  start: >-
    start, start off, begin, trigger, kick off, kicked off, fire, launch, activate, initiate, set off, react to, listen,
    listen for|to, entry point, invoked by|from|via, run when|whenever, watch, driven by, woken, spin up, set in motion, commence, kicks in
  send: send, sent, send off|out, send it|them|result|results off|out, post, notify, notifies, notified, deliver, push, forward, dispatch, ping, reply, replies, pass, share, transmit, transfer to, disclose, emit, relay, submit to, broadcast, announce, shoot
  write: write, wrote, written, store, save to|in|into, save data|rows|records|results|something|files, append, insert, log, upload, upsert, persist, put, record in|to, sync to, export to
  read: read, fetch, pull, load, retrieve, look up, lookup, download, get from, get data|rows|records|files from, import from, poll, receive, search, scrape

  times: times, time
  comparative: more, fewer, less, than, as many, equal
  consecutive: in row, back to back, consecutive, consecutively, one after another|other, chained, in sequence|succession
  finally: end|finish|close with|by|in, ending with|in, as last|final step, at end, last|final step
  different: different, distinct, unique, separate
  top: top
  ranked: by number|count of, in terms of, ranked|sorted|ordered|measured by, by how many, rank, order by, sort by
  named: named, called, titled, labelled, labeled, with name|title, name contains|containing|includes
  tagged: tagged, tag, tagged as|with
  other: other, another, each other, one another, others, any other
  duplicates: >-
    duplicate, near|nearly|almost duplicate|identical|copy|copies|same, copy, copies, copied, clone of, clones, identical, similar, alike, redundant,
    look alike|same, lookalike, resemble, basically|essentially|practically same, overlap, twin, dupe
  mismatch: >-
    mismatch, mismatches, type mismatch|mismatches|mismatched|error|errors|conflict|conflicts, incompatible, incompatible|wrong|mismatched|mismatching|conflicting type,
    carry wrong type, do not fit, types do not fit|match, ill typed, ends disagree, do not types line up|match|fit
  affected: >-
    affect, affected, impact, impacted, break, broken by, blast radius, stop working, at risk, safe to, knock on, suffer, in trouble, fall over, hurt, disrupt, fallout, consequence, implication, ripple, need changing|updating|change, be hit,
    retest, re test, need to rework|retest|fix|redo, would|will stop|suffer
  outage: go|goes|went|is|were|was down, go|goes|went away|offline, unavailable, rotate, revoke, expire, retire, deprecate, replace, outage, archive, lose, lost, disappear,
    shut down, switch|turn off, decommission, sunset, phase out, move|migrate off|away, downtime, compromised, leaked, dies
  depends: depend, depend on|upon, dependency, dependencies, deps, callees, call chain|tree|graph|hierarchy
  callers: >-
    caller, dependents, dependants, invoked|referenced by, called by|from, used by, parent, reused, reused by, shared by,
    used|called|serve|act as subworkflow|subflow|child, used|called|serve|act as sub workflow|flow, are|is subworkflow|subflow, are|is sub workflow|flow
  goes: trace, track, go, goes, went, end up, ends up, travel, propagate, land, leak, leave company|system|organisation|organization|building|network, wind up, make|makes its way, going, expose to, flows|flow through, downstream use, influence, flow to where, see it, where used
  origin: come|comes|came from, originate, derive, derived from, computed, calculated, determines, determined, produce, stem from, trace back, provenance, source of, origin, made of|from, contribute, lineage
  live: live, in production, production, prod, active, serving, in use, in force|effect, online, operational
  unpublished: >-
    unpublished, undeployed, unreleased, draft, pending, not live|published|deployed|released, not yet|been live|published|deployed|released,
    not yet been published|deployed|released, not gone live, not gone|made out|it to production|prod, not gone out, not shipped, not reached production|prod, not in production, waiting|yet to be published, ahead of live|published|production,
    ahead of what s|is live|published|deployed, behind draft, awaiting publication|release|deployment
  published: publish, published, deployed, go|goes|went|gone live, released, deploy, shipped, rolled out, ship, promoted, pushed|put live, pushed|promoted|put to|in|into production|prod

# A symbol with a value.
compare:
  gt: more than, over, above, greater|larger|bigger|longer|higher|slower than, exceed, in excess of, beyond, upwards of, more|greater|bigger|larger|higher|longer as|then|that|of, north of, grown|grew past|beyond, ">"
  gte: at least, no|not fewer|less than, minimum, minimum of, min, as minimum, ">="
  lt: fewer|less|smaller|shorter|lower|faster than, under, below, less|fewer|smaller|lower|shorter as|then|that|of, short of, "<"
  lte: at most, no|not more than, up to, maximum, maximum of, max, "<="
  eq: exactly, precisely, "="
or_so:
  gte: or|and more|greater|above|over|higher|up|longer|bigger|larger, at very least, or so at least, upwards, "+"
  lte: or|and fewer|less|below|under|lower
several:
  gte: multiple, several, repeated, repeatedly, more than once
most:
  most: most, highest, greatest, highest|largest|biggest|greatest|bigger|higher|maximum|max number|count|amount|quantity of, most many|much, heaviest, most common|popular|frequent
  least: least, fewest, lowest, lowest|smallest|smaller|minimum number|count|amount of, least common|popular|frequent, rarest, rarely
biggest:
  most: biggest, largest, longest, most complex|complicated|elaborate, more|most large|big|long
  least: smallest, shortest, simplest, tiniest, least complex, more|most small|short|simple
slowest:
  most: slowest, most|more slow, take|takes|took|run|runs|ran longest, longest running|run|runs, take|takes|took most time, most time consuming, bottleneck
  least: fastest, quickest, take|takes|took least time
costliest:
  most: costliest, most expensive|costly, priciest
  least: cheapest, least expensive|costly
busiest:
  most: busiest, most active
  least: quietest, least active
latest:
  most: last, latest, most recent|recently, recent, recently, lately
  least: least recently, earliest, stalest
newest:
  most: newest
  least: oldest
change:
  "": changed, edited, touched, altered, modified, updated, tweaked, adjusted, revised, amended, differ, different in|between, saved, worked on, messed with, renamed, raised, lowered,
    bumped, bumped up, increased, decreased, reduced, switched, swapped, rewrote, rewritten, reworded, tightened, loosened,
    fiddled, tinkered, meddled, tampered, monkeyed, reworked, redid, redone, refactored, reconfigured, modificated, tuned, patched, been|be working on, been up to,
    been editing|changing|modifying|tweaking|updating,
    we|i|someone|somebody switch, used to, use|used to be, formerly, originally, old|previous|former|original|earlier|prior value, shortened, lengthened, extended, moved
  added: added, introduced, inserted, new, created, authored
  removed: removed, stripped, ripped|cut out, scrapped, ditched, killed off, deleted, dropped, got|get rid of, taken|took out
changes:
  "": summarise|summarize changes|edits, changes, edits, modifications, updates, amendments, alterations, tweaks, audit trail|log, delta, what s|is new, history, changelog, change log, diff, differences, difference, compare
  added: additions
  removed: removals, deletions
# Of a change after "did", and else of what a step does.
alter:
  "": change, edit, modify, alter, update, tweak, adjust, rename, raise, lower, increase, decrease, reduce, bump, amend, swap
  added: add, create, introduce
  removed: remove, delete, drop, clear, erase
ran:
  "": ran, executed, been run|used|called|triggered, get|gets|got run|used, taken, visited, reached, exercised, traversed, fired, was|were run|used|hit|followed, been hit|followed, gone down, gets|get|got taken|hit, chosen, picked, fired off
  failed: fail, failed, failing, errored, crash, crashed, error out, errored out, blow|blew up, went|goes|go|gone wrong, threw, blown up, bombed, died, unsuccessful, fell|fallen over, end|ended|result|resulted in|with error|failure, erroring, throw error
  succeeded: succeed, succeeded, successful, successfully, completed, finished, success, successes, went|gone well|fine|ok, went|gone|go through ok|fine|successfully, ran ok|fine, worked, passed
  cancelled: cancelled, canceled, aborted
  waiting: stuck, still waiting, currently waiting
runs:
  "": run, runs, execution, executions, invocation, traffic
  failed: failure, failures, errors, crashes
unused:
  "": unused, idle, dormant, dead, untaken
figure:
  tokens: token, cost, costs, how much
  mean_seconds: how long, duration, latency, runtime, run time, second, secs, average time|duration, on average, average|mean|avg|typical runtime|duration|latency, average|mean|avg|typical run|execution time, execution time
  failure_rate: failure|error|fail rate, flaky, unreliable, error|failure prone, rate of failure|error, failure|error|fail ratio
  success_rate: success|pass|completion rate|ratio, rate of success, how reliable|stable|reliably, reliability
rollout:
  "": rollout, on trial, being trialled|trialed|tried, being rolled out, rollout in progress, rollout under way, rollout underway
  canary: canary, canaries, canary release|version|rollout|deployment
  shadow: shadow version|mode|rollout|deployment, as shadow, in shadow, shadows, have|has shadow
attribute:
  model: model, llms, language|ai models
  host: host, hostname, domain, url, address, addresses, server, site
  secret: secret, credential, cred, api key, key
  service: service, integration, vendor, provider, product
  type: node|step type, type|types|kind|kinds of node|step
  tag: tags
  method: http method|verb
setting:
  prompt: prompt
  label: label, title
  description: description
  contract: contract, schema
feature:
  retries: retry, retries, retried, retry policy|logic|setting, retry on fail|failure, try again, retry failed, times try,
    retry if|when they|it fail, attempt, tries, try, max attempts|tries|retries, retry count
  timeout: timeout, time out|limit, deadline, timeout value, before time out, before they|it time out
  error_handling: >-
    error|exception|failure handling|handler|branch|branches|path|route|output|workflow|recovery, handle|catch error|errors|failure|failures|exceptions,
    continue on error|fail|failure, fallback, fall back, deal with errors|failures, errors|failures handled|caught, errors|failures are|get handled|caught
  authentication: authentication, authenticated, authenticate, auth, authorization, authorisation, protected, secured, password, password protected, login, protection
  disabled: disabled, deactivated, switched|turned off, inactive, commented out
  in_loop: in|inside|within loop|iteration, inside of loop, looped
no_feature:
  authentication: unauthenticated, unprotected, unsecured, public, publicly accessible, open, open to anyone|everyone|public|world, anonymous, anyone can call|trigger|hit
  error_handling: unhandled, unguarded
  edges: disconnected, unconnected, orphan, orphaned, isolated, dangling, not connected, not connected to anything
scheme:
  http: >-
    plain|plaintext|insecure|unencrypted|cleartext http, "http://", unencrypted|insecure|plain|plaintext connection|link|channel, in clear, unencrypted, insecure, cleartext, plain "http://", non https|tls|ssl,
    without|no|not tls|ssl|https|encryption, http instead of https, http rather than https, http not https, not use|using|over https, not encrypted
  https: https, "https://", tls, ssl, encrypted
instead_of_https:
  "": instead of https|"https://", rather than https|"https://"
method:
  GET: get request|call|method
  POST: post request|call|method
  PUT: put request|call|method
  PATCH: patch request|call|method
  DELETE: delete request|call|method

# Each phrase stands for the words before its colon.
means:
  not changed: unchanged, untouched, unmodified, unedited, unaltered, left alone
  not retried: unretried, give|gives up after one|first try|attempt
  is ahead of live: >-
    changed|modified|edited|updated since they|it were|was last published|deployed|released, changed|modified|edited|updated since they|it were|was published|deployed|released,
    changed|modified|edited|updated since|after last|latest publish|publication|release|deployment|deploy, changed|modified|edited|updated since|after publishing|publication|release|deployment,
    changed|modified|edited|updated since|after going|being live|published, differ|different from live|published|production|prod, differ|different from live|published version, out of sync, drift,
    changed|modified|edited|updated since|after they|it went live, changed|modified|edited|updated after they|it were|was published|deployed|released
  followed by approval: reviewed|checked|approved|verified|seen|vetted by human|person|someone|anyone|humans|people
  most ran: most used|popular|use|usage|traffic, used most, most often|frequently used|run|executed
  least ran: least used|use|usage, used least, least often|frequently used|run|executed
  highest failure rate: flakiest, most flaky
  highest success rate: most reliable|stable
  ran and never failed: always succeed|pass|work
  failed and never succeeded: always fail
  when was created: how old is
  most failed: least reliable|stable, most troublesome|problematic|fragile|unstable
  published: publish|publication|release|deployment|deploy history|log, deployments, deploys
  and live: vs|versus live|published|production|prod
  and draft: vs|versus draft
  and: vs, versus
  how many runs: how busy, how much traffic|use|usage
  has unpublished changes: newer|later version than live|published|production, newer|later than live|published|production
  not callers: nothing|nobody depends|depend|relies|rely on, nothing|nobody else depends|depend|relies|rely on, nothing|nobody else calls|call|uses|use
  who most: how many people|persons|users|authors|editors, how many different people|users|authors
  unpublished changes: would|will go live if|when i|we publish, go live if|when i|we publish, would|will be published, would|will change if|when i|we publish, waiting to go out|live
  by number of steps: by node|step count, by size

# Each word, and its forms that no ending makes.
irregular: >-
  hold held, send sent, give gave given, get gotten, begin began begun, show shown, speak spoke spoken, deal dealt, know knew known, see saw seen,
  tell told, break broke, feed fed, lead led, bring brought, catch caught, draw drew drawn, become became, sit sat, hang hung, throw thrown, dig dug

# What a step does.
does:
  start_on_webhook: webhook, web hook, expose api|endpoint|url, expose api|http endpoint, http|webhook trigger|endpoint, webhook call|request|url, incoming http request
  start_on_schedule: >-
    schedule, scheduled, cron, timer, periodic, periodically, recurring, regularly, interval, time based, on|at regular interval|basis, timed, scheduler,
    schedule|cron|timer trigger, cron|scheduled job
  start_by_hand: manual, manually, by hand, on demand, button, manual trigger
  start_on_form: form, fill in|out form, submit form, form trigger
  start_on_chat: chat, chatbot, chat bot, chat trigger
  start_on_error: error trigger
  call_http: http, http|api|web|rest|network|outbound|outgoing|external|outside|remote request|call, third party request|call, anything|something external|outside, outside world, request, api, rest|web|http api, web service, endpoint, graphql
  call_model: >-
    llm, ai, language|ai|chat model, large language model, model|llm|ai call|invocation|request, artificial intelligence, genai, generative ai, ask|prompt|query model|llm|ai, machine learning,
    prompts
  call_workflow: >-
    sub workflow|flow, subworkflow, subflow, child|nested workflow, call|invoke|execute|run|trigger|start other|another workflow|flow|automation,
    hand off|over to other|another workflow|flow, delegate to other|another workflow|flow
  act_as_agent: agent, ai|llm agent, agentic
  embed_text: embedding
  remember: memory, chat|conversation memory
  search_knowledge: vector store|database|db|search, vectorstore, knowledge base|retrieval, rag, retrieval
  run_code: code, custom code, script, snippet, code snippet, scripting
  run_command: shell, shell|bash|system|terminal command|script, command, command line
  send_email: email, e mail, mail, email|mail notification|alert|message
  send_message: message, chat message, notification, alert, dm
  send_sms: sms, text message, sms message
  use_database: database, db, sql, sql database|query|queries
  use_spreadsheet: spreadsheet
  use_file_storage: file|cloud storage
  wait: wait, pause, delay, sleep
  wait_for_person: >-
    approval, human|manual|manager approval|review|check|input|oversight|confirmation, human, human in loop, person, approver, reviewer, sign off, approve, human|manual|person approve|step|intervention|involvement, person|human has to approve, someone|somebody approve, signoff,
    wait|ask for human|person|approval|someone|people, wait|ask for human approval|input|review
  decide: if "/" else, branch with|on|using if "/" else, branch with|on|using condition, check|test condition, if else, if then, fork, condition, conditional, decision, branching, conditional logic|branching
  loop: loop, iteration, iterate, batch, batches, loop|iterate over
  merge: merge
  set_values: assignment, edit fields
  answer: respond|reply to webhook, answer webhook, webhook response, respond, respond to it|them|caller

# The words of questions about neighbours and paths. Each is one word.
walks:
  filler: >-
    what whats which who where how the a an is are was were be do does did it its their them they s i d we me us you my our this that there
    of on in at as for with please pls tell show list name give find explain describe like know could can would must should will node nodes step
    steps activity activities block edge edges link links connection connections relation relations hop hops one data rows information
    come comes came coming run runs running happen happens sit sits lie lies go goes going went stand stands execute executes executed start starts
    finish finishes finished complete completes completed done end ends up over back through way place just right exactly any have has
    thing things hanging if deleted removed and or walk
  after: after following once downstream behind beyond past
  before: before ahead upstream front prior preceding
  onward: next then afterwards later successor successors consumers outgoing leaving branches children dependents break off out
  backward: predecessor predecessors incoming prerequisites dependencies parents entering earlier previous
  gives: >-
    feed fed send sent supply supplies supplied lead led trigger connect flow precede call hand populate point pass forward provide deliver push
    plug reach arrive activate
  takes: receive consume follow depend get got rely relies listen wait take pick obtain read originate
  joined: connected linked linking between separate neighbours neighbors adjacent around wired attached
  route: path paths route routes chain trace journey
  output: output outputs result results
  input: input inputs
  all: everything all every eventually ultimately transitively indirectly
  direct: directly direct immediately immediate straight
  from: from starting
  to: to into toward towards "->"
  by: by
