# Words that variation.py puts into the requests. Each list is split at its bars.
names: >-
  A4 paper|A3 printer|3D printer|USB-C cable|HDMI lead|AA batteries|9V battery|M8 bolts|4K monitor|N95 masks|CO2 extinguisher|
  B2 pencil|5 litre jug|2.5 inch drive|T-shirt|X-ray machine|A-frame sign|A/C unit|P.A. speaker|R&D lab|i/o panel|to-do list|
  e-bike|Wi-Fi router|non-slip mat|non-stick pan|no smoking sign|no entry sign|do not disturb sign|keep out notice|stop sign|
  emergency stop button|abort switch|reset button|off switch|on button|help desk|help point|go kart|pick list|drop box|
  return slot|back door|turn table|follow spot|open sign|clear box|watch|alarm clock|wrong way sign|lost property box|
  check-in desk|take-away menu|left luggage office|waiting room|moving boxes|cleaning cart|still water|change machine|
  counting scale|distance marker|time clock|night light|evening dress|morning paper|first aid room|second-hand books|
  last orders bell|near-field reader|never-used mug|skip|yes-no poster|hello kitty bag|thank you card|who's who board|
  where's wally book|how-to guide|all-in-one printer|Dr Lee's office|kids' table|men's toilet|PS5|iPad|Nespresso machine|
  Coke can|Minecraft poster|kitchen|bedroom|bathroom|living room|corridor|dining room|office|lab|garage|reception|hallway
settings: >-
  upstairs|downstairs|outdoors|outside|in the east wing|near the lab|in room 12|on the second floor|at the loading dock|
  in the kitchen|in the bedroom|by reception|near dock 2|close to the entrance|to the left of the sink|on the right|
  in front of the sofa|at the end of the corridor|between the desk and the wall|opposite the lift|of the living room|
  in the living room|in the dining room|in the meeting room|near the store room|on the table in the laundry room
inscriptions: >-
  EXIT|Fire exit|No entry|Do not touch|Stop|Pull|Reception|Cardiology|out of order|Keep left|Welcome home|Sale|50% off|
  Meeting Room A|wash your hands|Back in 5 minutes|Thank you|Where next|recycling|Caution hot|Library|Go slow|Open|
  authorised personnel only|Smith & Sons|mind the gap|Happy birthday|no food or drink|Turn off the lights|Toilets
days: >-
  today|yesterday|this morning|this afternoon|this evening|last night|tonight|yesterday morning|yesterday afternoon|
  yesterday evening|on Monday|on Tuesday|last Wednesday|on Thursday morning|Friday|on Saturday night|last Sunday|
  the day before yesterday|the night before last|last week|this week|the week before last|on Monday last week|last month|
  this month|this year|last weekend|at the weekend|on 3 March|on June 16th|on the 2nd of May|on 2025-01-31|in April|
  earlier today|overnight|two days ago|3 weeks ago|a month ago
clocks: 9|9:00|9:30|14:15|17:45|08:05|3 pm|11am|5:30 pm|7 a.m.|noon|midnight|ten o'clock|four pm|2pm|6 am
spans: >-
  ten minutes ago|5 min ago|an hour ago|half an hour ago|a couple of hours ago|about 20 minutes ago|30 seconds ago|
  a few days back|more than 2 hours ago|less than a minute ago|in the last hour|in the past 15 minutes|this hour|
  within the last two days|over the past week|during the last twenty-five minutes|in the last 24 hours|before lunch|
  after dinner|at Christmas|during the night shift|at dawn|last summer|since breakfast|around closing time|at lunchtime
openings: >-
  Hey robot,|OK,|Robot:|Hi!|Excuse me.|Quick one:|um|Sorry,|So|please|and|uh|okay so|robot|hey|Right,|Also,|well|
  Hello there,|alright|now|Good morning,|erm|hey buddy
closings: Thanks!|Thank you.|Please.|It's urgent.|No rush.|thx|please|pls|robot|thanks a lot|cheers|for me
joints: and|and|and|and|Also,|and also|And|then|plus|oh and||||
later: >-
  tomorrow|later|tonight|this evening|in five minutes|in an hour|at 4 pm|at 10:30|after lunch|next Monday|every day|
  tomorrow morning|at noon|by six o'clock|in 20 seconds|after 7 pm|on Saturday
# These fill the braces in a request, and may have braces of their own. `name` and `setting` are any of the data's.
the: the|the|the|the|the|the|the|a|my||
room: >-
  kitchen|bedroom|bathroom|living room|hallway|dining room|office|laundry room|lounge|closet|garage|family room|lobby|
  meeting room|entryway|balcony|porch|gym|utility room|stairs|study|master bedroom|toilet|library|bar|warehouse|spa|
  green room|blue room|second floor|cafeteria|pantry|workshop|ward|foyer|corridor|guest room|basement|patio
level: >-
  on level 1|on level 2|on the third level|on the first floor|on this floor|upstairs|downstairs|on the top floor|
  at the end of the hall|with the {name}|that has the {name} in it|with a {name} and two {name}s|next to the {room}|
  across from the {room}|on the second floor with the {name}|attached to the {room}|containing the {name}
venue: >-
  Citizens Bank|Boston Market|CVS|Starbucks|Main Street|Union Square|Walgreens|Grant Hall|post office|Joe's Pizza|museum|
  bookstore|science library|Elm Park|bus stop|North Station|pharmacy|supermarket|town hall|Wilson Building|bakery|
  landmark 2|waypoint A|station three|point B|red room|yellow area|zone C|first floor|Thayer Street|Marriott hotel
person: >-
  Alex|Maria|Robin|Sam|John|Mrs Chen|Dr Patel|the guest|the nurse|the person waving|the man|the girl|everyone|my son|Emma|
  the visitor|the tallest person|the person in the red shirt|Charlie|Morgan
stop: >-
  {the} [{name}]|{the} [{name}]|{the} [{name}]|the [{room}]|[{venue}]|the [{venue}]|the [{name}] [{setting}|setting]
early: the [{name}|early]|the [{room}|early]|[{venue}|early]
place: the [{room}]|the [{room}]|the [{room}] [{level}|setting]|the [{room}] [{level}|setting]|the [{name}]
object: the {name}|the {name}|a {name}|the {name} {setting}|my {name}|some {name}|the {name} that is {setting}
item: >-
  the [{name}]|a [{name}]|my [{name}]|the [{name}] [{setting}|setting]|the [{name}] [from the {room}|setting]|
  the [{name}] [from the {name}|setting]
would: >-
  ||||||||||please|please|can you|could you|could you please|would you|I want you to|I need you to|you should|you must|
  you have to|robot|I'd like you to|let's|make sure you|try to|you need to|kindly|be sure to|your job is to|eventually
go: >-
  go to|go to|go to|go to|go to|move to|walk to|navigate to|head to|drive to|proceed to|travel to|visit|visit|reach|find|
  get to|go over to|make your way to|head over to|go into|enter|stop by|stop at|approach|come to|run to|locate|look for|
  take me to|head towards|advance to|swing by|go and find|go find|arrive at|walk over to|roll over to|move into|go up to|
  go down to|go back to|return to|search for|lead me to|guide us to|bring me to|get me to|escort me to|walk me to|seek out
going: going to|visiting|reaching|you visit|you go to|you reach|you get to|stopping at|heading to|moving to|finding
then: >-
  , then|, then|then|and then|and then|, and then|and|and|. Then|. Next,|. After that,|, after that|and after that|,|
  , next|and afterwards|. From there,|and from there|. Once there,|. When you get there,|, and after|. Afterwards
finally: "{then}|{then}|, and finally|. Finally,|and lastly|, and last|, and"
and: and|and|and|and|and|and|and then|,|, then|.|. Then|and please|to|. Once there,|, and|then
verb: >-
  clean|wipe|wash|dust|polish|open|close|shut|lock|turn on|turn off|switch on|switch off|unplug|plug in|fix|repair|replace|
  straighten|adjust|fluff|fold|empty|fill|refill|water|push|pull|pull out|push in|press|lift|move|remove|take down|hang up|
  tidy|organize|sweep|mop|scrub|rinse|dry|heat|cool|slice|cut|paint|light|wind|tighten|touch|tap|knock on|sit on|sit in|
  lie on|stand on|throw away|throw out|put away|shake|flip|rotate|vacuum|disinfect|charge|restock|unload|load|scan|weigh|
  photograph|reset|test|flush|arrange|center|raise|lower|change|cover|feed|start|use|play|smell|kick|drag|clear off|
  wipe down|pack|sort|inspect|examine|destroy|set up|grasp|hold|stack
chore: >-
  {verb} {object}|{verb} {object}|{verb} {object}|{verb} {object}|{verb} {object}|{verb} {object}|put {object} on the {name}|
  place {object} in the {name}|turn the {name} off|move the {name} to the {room}|leave the {name} there|take a picture of {object}
social: >-
  tell {person} a joke|say hello|introduce yourself|answer a question|tell {person} what day it is|greet {person}|
  follow {person}|ask {person} to leave|offer {person} a drink|guide {person} to the {room}|say the time|wait for {person}|
  escort {person} to the exit|ask for their name|wake {person} up|call {person}|announce dinner|meet {person}|sing a song|
  wait there for ten minutes|tell me the name of the person there|give this to {person}|play some music
check: >-
  check if the {name} is {state}|see whether the {name} is {state}|make sure the {name} is {state}|tell me if {object} is {state}|
  count the {name}s|tell me what is on {object}|tell me how many {name}s there are|check on {object}|check {object} for damage|
  let me know what colour {object} is|report what you see|verify that {object} is still there|look inside {object}
state: open|closed|on|off|clean|empty|full|dry|plugged in|broken|dirty|in use|tidy|straight
get: >-
  bring me|bring me|bring me|get me|fetch|fetch me|grab|pick up|get|take|retrieve|collect|bring|bring back|give me|hand me|
  grab me|bring us|pass me
deliver: >-
  bring it to me|bring it here|give it to {person}|take it to the {room}|put it on the {name}|deliver it to {person}|
  hand it over|carry it to the {room}|place it in the {name}|bring it back|throw it in the bin|give it to me
shun: >-
  avoid|never visit|do not go to|don't enter|stay away from|never go to|keep out of|don't pass|always avoid|steer clear of|
  do not go through|don't go near|you must not visit|stay out of|you cannot go to|make sure not to reach|skip|refrain from visiting
shunning: >-
  without passing|while avoiding|avoiding|without going through|without visiting|but not through|staying clear of|
  without ever entering|but not by way of|keeping away from|without touching
spot: the {name}|the {room}|{venue}
often: >-
  twice|three times|at least twice|exactly 4 times|at most two times|no more than once|five separate times|again and again|
  forever|infinitely often|repeatedly|over and over|in a loop|every ten minutes|continuously|less than 3 times
side: left|right
step: >-
  turn {side}|turn {side}|turn around|go straight|walk forward|take a {side}|make a {side} at the {name}|walk past the {name}|
  exit the {room}|leave the {room}|go down the hall|go up the stairs|walk down the steps|go through the doorway|veer {side}|
  continue straight past the {name}|keep the {name} on your {side}|take the second door on the {side}|walk through the {room}|
  go around the {name}|face the {name}|move two steps ahead|head along the wall|enter the room on your {side}|cross the {room}|
  turn {side} into the {room}|with the {name} behind you go forward|follow the corridor|take a few steps back
arrive: >-
  stop|wait there|stop by the {name}|wait near the {name}|stop in the doorway|stand in front of the {name}|wait in the {room}|
  stop when you reach the {name}|go to the {name}|walk to the {name} on your {side}|you will see the {name}|face the {name}
work: song|album|movie|film|TV show|series|soundtrack|video game|trailer|podcast|novel|episode|saga|playlist|track|article|app
title: >-
  The Long Winter|Blue Horizon|Night of the Hunter|Back to You|A Quiet Place|Kings and Queens|Lost in Paris|Dead Silence|
  The Last Train Home|Heart of Glass|Star Command II|Love Is All|The Secret Garden|Live at Wembley|Shadows of Time|Iron Will|
  Tales from the Deep|The Man Who Knew|Greatest Hits|Journey to the West|Wild at Heart|Songs for Tomorrow|Me and My Brother
city: London|Chicago|Texas|Tokyo|New York|Spain|Denver|Edinburgh|Ohio|Brazil|Mumbai|my area|town|the city centre
topic: >-
  movie times|the movie schedule|showtimes|the weather forecast|the latest news|a recipe for lasagne|cheap flights|train times|
  my next appointment|the exchange rate|a radio station|today's headlines|my unread emails|some jazz|the football scores|
  my to-do list|a taxi|concert tickets|a reservation for six|events this weekend|films playing nearby|an Italian restaurant|
  the definition of irony|Tom's phone number|my contacts|a good podcast|traffic updates|the stock price|my reminders|
  a hotel room|information about whales|a cinema showing {title}|animated movies|my tweets|a takeaway that delivers|a job
seek: >-
  find|find|find me|search for|look for|look up|show me|I'm looking for|I want|I need|can you find|help me find|get me|locate|
  where can I find|please find|I'd like to see|give me|pull up|go to|open|check
look: brown|white|black|small|large|wooden|round|rectangular|tall|grey|blue|metal|dark|square|long
lies: >-
  {setting}|{setting}|to the {side} of the {name}|next to the {name}|in the corner of the room|against the wall|under the {name}|
  above the {name}|between the {name} and the {name}|facing the {name}|behind the {name}|closest to the {name}|on the {name}
mishap: >-
  Wet paint|Broken glass|Spilled oil|Water|Smoke|Fire|Loose wires|Ice|Blood|Leak|Sharp nails|Wet floor|Cracked tiles|Gas leak|
  Chemical spill|Fresh cement|Sparks|Flooding|Mould|Rats|Trip hazard|Falling debris|Work in progress|Repairs|Danger|Accident|
  Slippery patch|Exposed cable|Fight|Burning smell|Damage|Big crack|Shards|Construction|Asbestos|Injured person|Hot surface
by: on|by|near|at|next to|around|under|behind|in front of|beside|in|outside
warn: Caution,|Danger:|Warning:|Careful,|Mind the|Watch out for the|Beware of the|Look out,|Attention:|Careful with the|Watch the
facing: >-
  I am facing the {name}.|I'm sitting on the {name} with the {name} on my {side}.|I am standing by the {name}.|
  Standing at the {name}, with the {name} behind me.|I just walked into the {room}.|I am using the {name}.
mine: on my {side}|behind me|in front of me|to my {side}|at my 3 o'clock|on my {side} side
need: >-
  wash my hands|sit down|throw this away|leave the room|get some fresh air|take a nap|charge my phone|print something|
  heat my lunch|get a cold drink|watch the news|do some work|take a shower|hang my coat|write something down|see myself
again: and come back|and then come back here|then come back|and return here|then return to me|and come back to me|and back here
order: >-
  in that order|in this order|in any order|in whatever order you like|one after the other|in sequence|, the order does not matter|
  in the order given|, order is not important|one by one|at least once|each|in turn
does: >-
  leads to|opens onto|belongs in|blocks|faces|came from|goes in|is kept in|was moved to|looks nice in|stands next to|hides|
  needs to stay in|smells like|fell off|is bigger than|connects to|used to be in|will be delivered to|does not fit in|replaced
praise: Nice|Cool|Lovely|Great|What a big|Such an ugly|Pretty|Awesome|Good|Love the|I like that|Shame about the|Stupid|Wow, new
helping: finding|showing me|taking me to|leading us to|pointing out|getting me to|your help with|bringing me to|locating
never: >-
  On no account|Under no circumstances|At no point|In no case|Never ever|Whatever you do, don't|There is no reason to|No need to|
  You are not allowed to|You are forbidden to|It is not safe to|I don't want you to|Please try not to|You needn't|Better not|No way,
drop: Never mind|nevermind|Forget|Forget about|Ignore|Skip|Scrap|Don't worry about|Don't bother with|I no longer need|I already found
polite: >-
  If you don't mind,|If you can,|If it's no trouble,|If possible,|When you have a moment,|Don't be shy,|No hurry, but|Sorry to bother you,|
  Don't wait for me, just|Thanks. Now|Great, now|Why don't you|Don't forget to|I can't walk far, so
treat: coffee|printouts|photocopies|water|snacks|plasters|hot drinks|cash|copies of this form|ice|clean towels
paper: sign|poster|notice|label|note|whiteboard|screen|banner|noticeboard|sticker|book|plaque|leaflet
heading: title|heading|headline|text|wording
is: is|is|was|else is|do you see|things are
near: on|on top of|under|next to|beside|near|underneath
beyond: behind|above|in front of|to the {side} of|opposite|hanging over|across from
parts: legs|drawers|doors|shelves|wheels|handles|buttons
there: there|in its place|where it was|in the same spot|around
someone: someone|anyone|somebody|anybody
shifted: moved|shifted|relocated|displaced|pushed somewhere else
"yes": yes|yes|yes|yes|yeah|yep|ok|okay|sure|yup
"no": no|no|no|nope|nah
assent: please|go ahead|do it|, thanks|let's go|please do|, go
refusal: thanks|, thank you|, not now|don't|, leave it
halt: stop|stop|stop|halt|wait|cancel|stop it|abort
wanting: need cleaning|need repair|need replacing|look broken|should be thrown away|are ready to use|need attention
hindering: blocking|obstructing|in the way of|cluttering|stopping people from using
it: it|that|that|this|that one
unseen: locked|locked|unlocked|hot|warm|working|charged|expired|expensive|heavy|loud
pastime: >-
  bake a cake|cook dinner|plan my week|learn French|hear that again|pay a bill|write a letter|lose weight|book a holiday|
  choose a present|listen to the radio|fall asleep|file a complaint|do my homework|order a pizza|reserve seats for 5
tag: sign|label|plate|sticker|number
wh: Which|What
told: name|company|number|date|word|city|price|brand|time|street
shown: named|shown|printed|written|given|displayed|mentioned
posed: standing|sitting|lying|stacked|resting|placed|hanging
roam: drive|drive for|travel|patrol|keep moving
finished: that is all|that's it for now|nothing else|we're done|all good now|that will be all
