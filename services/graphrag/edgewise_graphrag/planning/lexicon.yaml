# The words that frame a question about a graph, in classes whose members can stand in for each other.
# Any other word is part of a name or a description. Regular endings need not be listed.
what: what which who whom whose
where: where
how: how
when: when why
do: do does did doesn don didn can could will would should might
be: is are was were be been being s isn aren wasn
we: we i you u us me someone somebody anyone anybody people
it: it its they them their itself
that: that those these this
there: there here
not: not no never t cannot neither without lack missing except
and: and but plus also both together
or: or either nor
if: if whether unless
to: to into onto towards toward until till →
from: from ←
of: of
off: out off
leaves: leave leaving depart
in: in inside within during
on: on upon at
by: by
with: with
for: for about
as: as well
between: between
through: through via along across over
up: up
back: back backwards
after: after afterwards behind downstream below subsequent later beyond past post
before: before upstream above prior earlier ahead previous beforehand front
next: next then
once: once
all: everything eventually ultimately indirectly transitively recursively overall entire anywhere somewhere
ask: list show give tell find display name identify enumerate see look want know
walk: walk trace explain describe map outline draw
node: node step activity block task stage component thing box one module part
edge: edge link connection relation relationship arrow wire wiring hop line
path: path route way chain trail journey sequence pipeline
data: something anything data information result value item payload stuff control execution
output: output outgoing outbound exit
input: input incoming inbound
child: child children successor consumer recipient receiver target destination dependents dependant sink listener
parent: parent predecessor source producer supplier provider dependency prerequisite origin sender feeder precursor
descendant: descendant
ancestor: ancestor
neighbour: neighbour neighbor adjacent around touch surround attach beside
connect: connect linked hook join relate hang
gives: >-
  feed fed send sent pass hand supply provide trigger call invoke forward emit push deliver drive driven precede
  produce start kick activate launch fire pipe dispatch affect influence transmit relay spawn populate
  initiate broadcast transfer funnel unblock plug wired
takes: receive consume read use follow depend rely reliant take taken pull wait accept ingest listen inherit succeed await
get: get got gotten obtain
goes: go goes went gone flow lead led travel move point head continue proceed branch fan propagate carry routed
reach: reach reachable arrive land enter hit
comes: come came originate
brings: bring brought
runs: run ran happen execute occur sit lie stand located
end: end finish complete done
make: make made
has: has have had contain include involve feature require need
workflow: workflow canvas automation flowchart graph
changed: change edit different differ difference diff history changelog compare comparison versus vs touched
  evolve messed tinker fiddle
modified: modify update alter amend reword rename rewire tweak adjust revise rewrite rewritten
added: add added adding addition new create introduce insert appear gain
removed: remove delete drop lost lose cut disappear vanish disconnect retire rid erase purge scrap
mismatch: mismatch incompatible incompatibility clash conflict inconsistent misfit transformer converter conversion
wrong: wrong bad broken break invalid faulty problem issue trouble disagree malformed
fails: fail failure error
fit: fit match agree compatible expect suit
type: type typed typing schema format port
kind: conditional parallel transformation
# These say nothing about what is asked, and are passed over.
"": >-
  the a an any some each every right directly direct immediately immediate straight just exactly first please
  currently actually really other else very my our your own now so ever full whole recently recent
  many last latest named called exist d ll like kindly quickly specifically only
  pls plz thanks thank hey hi ok okay um lately actual
