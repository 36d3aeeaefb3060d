# Everyday names that a view may show in place of the thing asked for. The list is model-written.
# A calibration file holds their vectors, so run `focusgraph calibrate` again after a change.
building: [wall, floor, ceiling, carpet, tiled floor, wooden floor, brick wall, door, glass door, door handle, window,
  window blinds, curtain, pillar, staircase, handrail, elevator, ramp, radiator, air vent, pipe, cable, light switch,
  power outlet, ceiling light, fire alarm, thermostat, fuse box, partition, gate, fence, roof, balcony, archway]
places: [corridor, office, meeting room, kitchen, living room, bedroom, bathroom, lobby, workshop, warehouse, laboratory,
  classroom, shop, restaurant, garage, street, car park, garden, courtyard, field, forest, beach, sky, house, church,
  apartment building, tower, bridge]
furniture: [chair, office chair, armchair, stool, sofa, bench, bed, table, dining table, coffee table, desk, counter,
  shelf, bookcase, cabinet, cupboard, drawer, wardrobe, filing cabinet, locker, coat rack, mirror, lamp, rug, cushion,
  blanket, pillow, towel, picture frame, painting, poster, clock, vase, candle, basket, potted plant, flowers, statue]
appliances: [refrigerator, oven, stove, microwave, toaster, kettle, coffee machine, dishwasher, washing machine, sink, tap,
  toilet, bathtub, shower, fan, heater, air conditioner, vacuum cleaner, water dispenser, vending machine, hair dryer]
electronics: [television, monitor, laptop, computer, keyboard, computer mouse, tablet, mobile phone, telephone,
  remote control, printer, projector, loudspeaker, camera, headphones, router, charger, battery, server rack, robot]
stationery: [book, paper, notebook, folder, pen, scissors, tape, whiteboard, notice board, sign, label, map, envelope]
kitchenware: [cup, glass, wine glass, bottle, can, jar, bowl, plate, tray, pan, pot, knife, fork, spoon, cutting board,
  napkin, paper towel]
food: [bread, sandwich, pizza, cake, pastry, meat, sausage, rice, salad, vegetables, carrot, potato, tomato, fruit, apple,
  banana, orange, snacks]
containers: [cardboard box, crate, pallet, barrel, bucket, trash can, plastic bag, backpack, handbag, suitcase, toolbox,
  trolley]
tools: [ladder, broom, mop, hammer, screwdriver, drill, wrench, rope, hose, chain, machine, workbench, scaffolding,
  fire extinguisher, first aid kit, traffic cone, barrier, tripod, soap, toothbrush, toilet paper, keys]
clothes: [jacket, shirt, trousers, dress, hat, helmet, shoes, gloves, glasses, scarf, necktie, belt, watch, umbrella]
people: [person, child, crowd, face, hand, legs]
vehicles: [car, van, truck, bus, train, motorcycle, scooter, bicycle, wheelchair, pram, tractor, trailer, boat, airplane,
  wheel]
outdoors: [road, pavement, road marking, traffic light, road sign, street lamp, pole, bollard, mailbox, fire hydrant,
  parking meter, bus stop, billboard, banner, flag, tent, fountain, tree, bush, hedge, grass, rock, sand, snow, water,
  mountain, cloud]
animals: [dog, cat, bird, horse, cow, sheep, goat, pig, deer, bear, fish, insect, elephant]
leisure: [ball, toy, doll, stuffed animal, board game, racket, bat, skateboard, skis, surfboard, kite, net, guitar, piano,
  exercise machine]
nothing: [shadow, reflection, blur, darkness, bright light, pattern, logo, writing]
