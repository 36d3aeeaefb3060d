# Everyday names. Synonyms are joined by "|". The list is model-written.
# A calibration file holds their vectors, so run `focusgraph calibrate` again after a change.

things:  # the inventory looks for these
  building: [door, window, curtain|drape, pillar|column, staircase|stairs|stairway, elevator|lift, escalator, radiator,
    light switch, power outlet|socket|outlet|wall socket|power socket, fire alarm, thermostat, fuse box, gate, fireplace]
  furniture: [chair, stool, sofa|couch|settee, bench, bed, table|dining table, desk, shelf|shelves|shelving unit,
    bookcase|bookshelf, cabinet|cupboard, chest of drawers|dresser, wardrobe|closet, locker, coat rack, mirror, lamp, rug,
    cushion|pillow, blanket, towel, clock, vase, candle, basket, potted plant|plant|houseplant|pot plant, flowers,
    statue|sculpture, lectern]
  appliances: [refrigerator|fridge, oven, stove|cooker|hob, cooker hood, microwave, toaster, kettle,
    coffee machine|coffee maker|espresso machine, dishwasher, washing machine, sink|washbasin, tap|faucet, toilet|lavatory,
    bathtub|bath, shower, fan, heater, air conditioner, air purifier, vacuum cleaner, water dispenser|water cooler,
    drinking fountain, vending machine, cash machine|atm, hair dryer|hair drier, soap dispenser]
  electronics: [laptop, computer|pc, keyboard, computer mouse|mouse, tablet, mobile phone|cell phone|smartphone, telephone,
    remote control|remote, game controller, printer|photocopier, projector, loudspeaker|speaker, radio, camera, headphones,
    router, charger, battery, server rack, robot]
  stationery: [book, notebook, folder|binder, pen, scissors, tape, envelope]
  kitchenware: [cup|mug, wine glass, bottle, can, jar, bowl, plate, tray, pan, pot, knife, fork, spoon,
    cutting board|chopping board, paper towel, apple, banana, orange]
  containers: [cardboard box|box|carton, crate, pallet, barrel, bucket, trash can|bin|garbage can|rubbish bin|trash bin|dustbin,
    plastic bag, backpack|rucksack, handbag, suitcase, toolbox, trolley|cart]
  tools: [ladder, broom, mop, hammer, screwdriver, drill, wrench|spanner, hose, workbench, fire extinguisher|extinguisher,
    first aid kit, defibrillator, traffic cone|cone, barrier, tripod, toothbrush, toilet paper, keys, pallet truck, forklift]
  clothes: [jacket|coat, hat, helmet, shoes, gloves, glasses, umbrella]
  vehicles: [car, van, truck|lorry, bus, motorcycle|motorbike, scooter, bicycle|bike, wheelchair, pram|stroller, trailer]
  outdoors: [traffic light, bollard, mailbox, fire hydrant, parking meter, tent, fountain]
  leisure: [ball|sports ball, doll, stuffed animal|teddy bear, rubber duck, racket|tennis racket, skateboard, guitar, piano,
    exercise machine, foosball table|table football, pool table, table tennis table]
  depictions: [poster, picture frame|picture|painting|photo, television|tv, monitor|screen]
  boards: [whiteboard, notice board]

rivals:  # a view may show one of these in place of what is looked for
  building: [wall, floor, ceiling, carpet, tiled floor, wooden floor, brick wall, glass door, door handle, window blinds,
    handrail|railing, ramp, air vent, pipe, cable, ceiling light, partition, fence, roof, balcony, archway, counter, drawer]
  rooms: [corridor|hallway|hall, office, meeting room, kitchen, dining room, living room|lounge, bedroom, bathroom, lobby,
    library, workshop, warehouse, laboratory|lab, classroom, shop, restaurant, garage, street, car park, garden, courtyard]
  landscape: [field, forest, beach, sky, house, church, apartment building, tower, bridge, road, pavement|sidewalk,
    road marking, street lamp, pole, bus stop, flag, tree, bush, hedge, grass, rock, sand, snow, water, mountain, cloud]
  signs: [sign, label, map, road sign, billboard, banner, mural, logo, writing, paper]
  kinds: [office chair, armchair, coffee table, filing cabinet, machine, toy, board game, glass, napkin, rope, chain, soap,
    scaffolding, bat, skis, surfboard, kite, net]
  food: [bread, sandwich, pizza, cake, pastry, meat, sausage, rice, salad, vegetables, carrot, potato, tomato, fruit, snacks]
  clothes: [shirt, trousers, dress, scarf, necktie, belt, watch]
  people: [person|people|someone|anyone|somebody|anybody, child, crowd, face, hand, legs]
  vehicles: [train, tractor, boat, airplane, wheel]
  animals: [dog, cat, bird, horse, cow, sheep, goat, pig, deer, bear, fish, insect, elephant]
  nothing: [shadow, reflection, blur, darkness, bright light, pattern]

qualities:  # each with the words that people and cameras don't reliably tell from it
  colour: [red|pink|maroon|crimson|burgundy, orange|yellow|red|copper, yellow|orange|gold|golden,
    green|teal|turquoise|olive|lime, blue|navy|teal|turquoise|cyan, purple|pink|violet|lilac|magenta, pink|red|purple|magenta,
    brown|beige|tan|bronze|copper, beige|brown|white|grey|cream|tan, white|beige|cream|silver, grey|gray|silver|black|white|beige,
    black|grey]
  material: [wooden|wood|timber|bamboo, metal|steel|metallic|aluminium|aluminum|iron, plastic|rubber, glass, fabric|cloth|leather,
    cardboard|paper, stone|concrete|brick|marble|ceramic]
