# What the reader of questions is trained on, when it first reads one. Each word stands for its class in
# lexicon.yaml. X is a node's name, V a version, T a time and A an author; (a|b|) gives alternatives.
downstream:
  - (what|what node|show what|show the nodes that) (comes|runs|is|goes|gets run|is run|gets triggered) after X
  - (what|what node) (runs|comes|is) next after X
  - (what|what node) (runs|gets triggered) (once|when|after) X (finishes|is done|has run|runs)
  - (after|once|from) X (finishes|) (what runs|what comes next|where does it go|what is next|where do we go|where does data go)
  - (what|what node|what edge) is (after|downstream of|downstream from|next from|on the output of) X
  - what is the (next|subsequent) node (after|from|of|for) X
  - (what|what node|who) (follows|consumes|receives|depends on|waits for|listens to) X
  - (what|what node|show nodes that) (receive|get|read) (data|output|input|its input|) from X
  - (what|what node) (consumes|gets|depends on|has) (the output of X|X s output|X s result|the result of X|what X sends)
  - (what|what node) (is|gets) (fed|triggered) (by|from) X
  - (what|what node|where) does X (feed|feed into|send data to|send to|hand off to|pass its output to|pass data on to|trigger next)
  - (what|what node|where) does X (go|lead to|flow into|branch to|fan out to|go next|connect to|link to|output to|route to|reach)
  - what (does X come before|is X upstream of|is X followed by|is X the input of|is X a parent of|is X feeding)
  - where (does|do) (X s output|the output of X|data from X|the result of X|X data) (go|end up|get sent|flow to|land|get used)
  - where (is|are) (X s output|the output of X|data from X|X|X output|X results) (sent|used|going)
  - where does (X send its output|X send data|X send its result|data go after X|it go from X|the flow go after X|the workflow go after X)
  - (to|into) (what|what node) does X (send data|flow|pass its output|connect)
  - what happens (to the output of X|to X s result|with the data from X)
  - (show|what are|) (children|outputs|outgoing edges|output edges|next nodes|downstream nodes) (of|for|from) X
  - (show|what are|) X (s|) (children|outputs|outgoing edges|next nodes|downstream nodes)
  - (show|what|) edges (from|out of|going out of|coming out of|that start at|starting from|coming from) X
  - (show|) (nodes after|nodes downstream of|nodes fed by|nodes following|nodes that depend on|after|downstream of) X
  - X (feeds|goes to|sends data to|triggers|to|connects to) (what|what node)
  - X (to|goes to|feeds)
  - X (goes where|then what|is followed by what)
  - what (comes|goes|branches|hangs|is connected) (out of|off) X
  - (what|what node) (takes|uses|has|gets) X (s output|) as (its|) (input|source|parent|upstream)
  - (show|what are|) nodes with (an edge|edges|input) (from|out of) X
upstream:
  - (what|what node|show what|show the nodes that) (comes|runs|is|goes|gets run|is run|has to run|needs to finish) before X
  - (before|prior to) X (what runs|what comes|what is there)
  - (what|what node|what edge) is (before|upstream of|upstream from|prior to|ahead of|on the input of|wired into) X
  - what is the (previous) node (before|of|for|to) X
  - (what|what node|who|show nodes that) (feeds|feeds into|triggers|kicks off|hands off to|is feeding) X
  - (what|what node|show nodes that) (send|pass) (data|output|input|its output|) to X
  - (what|what node) (goes|flows|leads|comes|connects|links|outputs|routes) (to|into|in to|up to) X
  - (what|what node|what data) (reaches|enters|arrives at) X
  - (what|what node) (provides|produces|gives) (the input of X|X s input|the input for X|X its input|X with data|data for X|what X needs)
  - (what|what node) does X (follow|receive|depend on|need|wait for|receive data from|get data from|get its input from|take as input|read from|come after|get)
  - what (is X downstream of|is X fed by|is X triggered by|is X a child of|is X waiting for|is followed by X|is consumed by X|gets passed to X|is sent to X|makes X run)
  - where does X (get|receive) (its input|its data|data|its items) (from|)
  - where (does|do) (X s input|the input of X|the input to X|the data for X|X s data|the data in X|X|the data going into X) come (from|)
  - (where|how) is X (fed|triggered|reached) (from|)
  - from (what|what node|where) does X (receive data|get its input|read)
  - how (do we get to|does data reach|does data get to|do we reach) X
  - (show|what are|) (parents|inputs|incoming edges|input edges|previous nodes|upstream nodes) (of|for|to) X
  - (show|what are|) X (s|) (parents|inputs|incoming edges|previous nodes|upstream nodes)
  - (show|what|) edges (into|going into|pointing at|that end at|arriving at|coming into|that enter) X
  - (show|) (nodes before|nodes upstream of|nodes feeding|nodes feeding into|nodes leading to|nodes that X depends on|before|upstream of) X
  - X (is fed by|gets data from|receives from|depends on|comes after) (what|what node|where)
  - what (is X listening to|does X listen to|is X reading from|is X consuming)
  - (what|what node) (is|comes|runs) in front of X
  - (what|what node) has X as (its|) (output|target|child|downstream)
  - (what|what node) (s output|s data) (goes|flows|is sent) (to|into) X
  - what is one step (back from|before|up from) X
  - (in edges|edges in) of X
  - (show|what are|) nodes with (an edge|edges|output) (to|into) X
around:
  - (show|what are|) (neighbours|edges) (of|around|on|for) X
  - (show|what are|) X (s|) (neighbours|edges)
  - (what|what node|what edge) (is connected to|is connected with|is adjacent to|touches|is around|is next to) X
  - what (is X connected to|is X connected with|comes before and after X|goes in and out of X)
  - (show|what are|) (inputs and outputs|parents and children|incoming and outgoing edges) of X
  - (show|) (nodes connected to|edges touching|edges involving|edges with) X
far downstream:
  - (show|what is|) everything (after|downstream of|downstream from|that follows|that runs after|that depends on|fed by|reachable from) X
  - (show|what are|) (descendants of X|X s descendants)
  - what (does X eventually feed|does X ultimately reach|does X feed indirectly|eventually receives data from X|ultimately depends on X|can be reached from X)
  - where does (X s output|data from X) ultimately (go|end up)
  - what (fails|is affected) if X (fails|changes|is removed)
far upstream:
  - (show|what is|) everything (before|upstream of|that feeds|that runs before|that leads to|feeding into|leading up to) X
  - (show|what are|) (ancestors of X|X s ancestors|everything X depends on)
  - what (ultimately feeds X|eventually leads to X|feeds X indirectly|does X ultimately depend on)
  - where does (X s input|X s data) ultimately come from
path:
  - (show|trace|what is|what is the data|walk me through|) (path|flow|edges|nodes) (from|) X to X
  - how (does data|do we|does it|does the flow|does the output) (get|go|make it|make its way|get passed) from X to X
  - how (does|is) (X|X s output|the output of X|data from X) (flow into|reach|get to|feed|feed into|end up in|end up at|trigger|arrive at|make it to|passed to|send data to)  X
  - (does|can) (X|data from X|X s output) (reach|lead to|feed|get to|come before) X
  - (walk me|take me|go|trace|follow the data|follow the path|trace it|what happens|what runs on the way) from X (to|through to|all the way to) X
  - (is there a path|what nodes lead|what nodes does data go through|what does data pass through on its way|what takes us) from X to X
  - (from|starting at|starting from|after) X how (do we get to|does data reach|does it end up at) X
  - (from|) X to X
  - (what|what node) (connects|links) X to X
  - how (does|would) data (produced by|sent by|coming from|made by) X (reach|get to|end up in) X
  - what does X go through (to reach|before|before it reaches) X
  - path (starting at|that starts at) X and ending at X
reversed path:
  - how does X (get|receive|end up with|end up getting) (data|input|its input|the output|results|) (from|of) X
  - how does X (depend on|follow|use) X
  - how does X (get|receive|end up with) X s output
  - how (is|does) X (fed by|reached from|get triggered by|downstream of) X
  - (does|is) X (depend on|get data from|come after|downstream of|fed by) X
  - how (does data|do we) (reach|get to|arrive at|end up in) X (from|starting from) X
  - (show|trace|what is|) path (to|into|leading to) X from X
  - (trace|walk|follow) (back|backwards) from X to X
  - (trace|follow) X (s input|) back to X
  - X from X
any path:
  - (show|trace|what is|is there|) (path|flow|edges|nodes|data flow) (between|connecting|linking) X and X
  - (what|what node) (is|lies|comes|goes|happens) (between|in between) X and X
  - (how|) are X and X (connected|linked)
  - (how|) is X connected (to|with) X
  - (what|what node) (connects|links) X (and|with) X
  - how (does data flow between X and X|do X and X connect)
changes:
  - (what|what node|what edge) (changed|has changed|was changed|is different|got changed) (V|T|by A|V by A|by A T|in X|about X|in this workflow|)
  - (what happened|what was done) (V|T|by A)
  - what (did|has) (A|V|we) (change|do) (T|V|in X|)
  - (show|what are|were there|) (changes|A s changes|changes made|changes to X|history of X|changes by A|changes made by A) (V|T|)
  - (who|when did we|when did A) (changed|touched) (X|what|this workflow|the edges) (T|)
  - (when|how) (was|has|did) (X|the workflow) (change|been changed) (V|T|)
  - (what|what are the) workflows (changed|were changed|did A change) (T|)
  - how does V differ (from V|)
added:
  - (what|what node|what edge|show nodes that|what workflows) (was added|is new|appeared|got added|has been added|came in) (V|T|by A|to the workflow V|)
  - (what|what node|what edge) (did|has) (A|V|we) (add|connect) (T|V|)
  - (show|what are|) (new edges|new nodes|edges that A added|edges added|nodes added) (V|T|by A|of V|)
  - (who added|when was|when did we add|who connected) X (added|)
removed:
  - (what|what node|what edge|show nodes that) (was removed|is gone|went missing|is missing|disappeared|got removed|has been removed|was taken out) (V|T|by A|from V|)
  - (what|what node|what edge) (did|has) (A|V|we) (remove|take out|get rid of) (T|V|)
  - (show|what are|) (removed edges|removed nodes|edges that A removed|edges removed|nodes removed) (V|T|by A|)
  - (who removed X|when was X removed|when did we remove X)
modified:
  - (what|what node|what edge|show nodes that) (was modified|got modified|has been modified) (V|T|by A|)
  - (what|what node|what edge) (did|has) (A|V|we) modify (T|V|)
  - (show|what are|) (modified edges|modified nodes|edges modified) (V|T|by A|)
  - (who modified X|when was X modified)
mismatches:
  - (show|show me|are there|what are|where are|) (type mismatched edges|mismatched edges|type mismatches|mismatches|type errors|broken edges|wrongly typed edges)
  - (show|) (edges|nodes|workflows) with (mismatched types|wrong types|a type mismatch|type problems|mismatches)
  - (what|show|are there) (edges|nodes|workflows) (that|) (are mismatched|are broken|have the wrong type|have mismatched types|need a transformer|do not fit|are not compatible)
  - (where|what) (do|) (types|data types|outputs and inputs|ports) (not match|do not match|clash|disagree|not line up|differ)
  - where (does|is) (an output not fit the input|the wrong type passed|there a mismatch|a transformer needed|a node get the wrong type)
  - (are|do) (edges|types) (mismatched|broken|clash)
  - (what|what edges) (passes|sends|gets) (the wrong type|data of the wrong type|incompatible data)
  - (show|) edges (where|whose) (types do not match|types clash|output does not fit the input)
  - (mismatches|type errors) (in|around|of|on) (X|this workflow)
containing:
  - (find|what|show|are there|) workflows (with|that have|have|use|that use|using|that call|call|containing) X
  - (find|what|show|) workflows (with|that have|have|use|that use|that use both) X (and|that require|and also have|with|as well as|without|but not|that do not have|and no) X
  - (find|what|show|) workflows (with|have|use) X (and|) X and X
  - (find|what|show|) workflows (without|that do not use|do not have|that lack) X
  - (what|in what) workflows (is X used|are X and X used|does X appear|have a X node|have a X node and a X node)
  - (what|find) flows (use|have|with|that use) X (and X|together with X|without X|)
  - where (do we use both X and X|are X and X both used)
list:
  - (show|show me|what are|what are the|) (edges|nodes|conditional edges|conditional branches|data flow edges|dependency edges) (V|in this workflow|)
  - (what|what is in) this workflow
  - what (edges|nodes) (are there|does it have|are conditional|does this workflow have)
search:
  - where (does|do) the ~ get (~|sent|passed|added|removed|changed|updated|read|created) (to the ~|into ~|from the ~|as ~|for the ~|in the ~|)
  - where (is|are) (the|) ~ (~ to|~ into|sent to|added to|removed from|updated in|~ with|used to|handed to|~ from|pulled from|passed to|joined into) (the|) ~
  - where (is|are) (the|) (new|) ~ (~|added|removed|updated|created|dropped|made|joined|done) (|after ~|before ~|once ~ is ~|when the ~ fails|if it is not ~)
  - where (does|do) the ~ (become|go back to|end up in|turn into|go out to|end up as|~ the) ~
  - (where|when|how) do we (~|send|get|use|add|remove|update|call|wait for|find|look for|make|start|take|show) (the|) ~ (to the ~|for ~|after ~|from the ~|before ~ the ~|if ~|)
  - after ~ (the ~|what the ~ sent|) where (do we ~|is the ~ sent|does the ~ get ~|do we send the ~|is it ~) (~|to ~|)
  - (what|what node) (~|sends|reads|gets|makes|adds|removes|updates|produces|uses) the ~ (to the ~|from the ~|for ~|into ~|of the ~|with ~|in the ~|when ~)
  - what (node|) ~ (the ~|the data|the output|the new ~)
  - what (happens|is the ~|do we do|is done|is sent) (when|if) (the ~ fails|~ is not ~|there is no ~|the ~ is wrong|the ~ changes|the ~ is ~|~|a new ~ comes in)
  - (what|how|when) (is|are|does) the ~ (~|for|about|do|made|for ~)
  - (how|when|why) (is|are) (the|) ~ (to|from|into|for|with|in) (the|) ~
  - (what|what node) is (used|there|needed) (to|for) (~|send|get|add|remove|update|make) (a ~|the ~|the ~ to ~)
  - (show|find) the (edge|node) (where|that) (we|) (~|send|add|update) (~|the ~ to ~)
  - what (is|does) X (do|for|)
  - (what|find|show|is there) (workflow|workflow that|workflow to|workflow for) (~|~ the ~|~ to ~|~ from ~ and ~ it|sends ~ to ~|~ for ~|~ when ~ changes|makes ~ out of ~)
  - (send|tell|~|show) me (~|when the ~ changes|when a new ~ is added|~ for ~|about new ~|if ~ fails|what to ~)
  - (~|send|get|make|add|remove|update|find|move|read|list|create|run|see) (~|new ~|data|~ data|my workflows) (to ~|from ~|into ~|for ~|in ~|with ~|and ~ it|that ~|when ~|of ~|T|on ~|from ~ to ~|)
  - (find out|see|~) (whether|which of the|if) ~ (are ~|have ~|~ to ~|has changed|match ~)
  - (~|X|X node|~ node|~ of the ~|~ for ~|~ and ~|X and X|~ data|~ error|error ~|~ changes|new ~|wrong ~|~ edge|~ path|~ type|~ workflow|~ input|~ output)
  - (source|target|input|output|error|new|send|receive|path|link|change|update|remove|list|next|previous) (~|X)
  - (~|X) (source|target|input|output|error|path|link|change|update|list|history|flow|trigger|call)
