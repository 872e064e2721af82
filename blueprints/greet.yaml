blueprint:
  name: "edgeface: greet the household"
  description: >-
    Greets members by name, once for each arrival, however many doors see it.
  domain: automation
  homeassistant:
    min_version: 2025.10.0
  input:
    door:
      name: Doors
      description: Each door's Visitor entity.
      selector:
        entity:
          multiple: true
          filter: {integration: mqtt, domain: event}
    member:
      name: Members
      description: Their "last seen" entities, at any one door. With none, everybody is greeted.
      default: []
      selector:
        entity:
          multiple: true
          filter:
            - {integration: mqtt, domain: sensor, device_class: timestamp}
            - {integration: mqtt, domain: binary_sensor, device_class: occupancy}
    at_most_every:
      name: Away for at least
      description: A member whom one of the doors saw more lately is not greeted.
      default: {hours: 4}
      selector:
        duration:
    greeting:
      name: Greeting
      description: Their name follows it.
      default: Welcome home
      selector:
        text:
    speakers:
      name: Speakers
      description: Without a speaker and a voice, the words appear as a notification in Home Assistant.
      default: []
      selector:
        entity:
          multiple: true
          filter: {domain: media_player}
    voice:
      name: Voice
      default: ""
      selector:
        entity:
          filter: {domain: tts}
    more:
      name: Further actions
      description: Optional, such as turning on a light.
      default: []
      selector:
        action:

mode: parallel
max: 50

triggers:
  - trigger: state
    entity_id: !input door
    not_from: unavailable
    not_to: [unavailable, unknown]

variables:
  door: !input door
  member: !input member
  chosen: >-
    {{ expand(member) | selectattr('attributes.person', 'defined')
       | map(attribute='attributes.person') | unique | list }}
  last_seen: >-
    {{ expand(expand(door) | map(attribute='entity_id') | map('device_id') | map('device_entities')
       | list) | selectattr('attributes.before', 'defined') | map(attribute='entity_id') | list }}
  # When any of the doors last saw this member before now. A door that saw them a moment after this
  # one does not count, so of two doors exactly one takes it for an arrival.
  seen_before: >-
    {% set person = trigger.to_state.attributes.get('person') if trigger.to_state is defined %}
    {% set theirs = expand(last_seen) | selectattr('attributes.person', 'eq', person) | list %}
    {% set own = theirs | selectattr('entity_id', 'in',
         device_entities(device_id(trigger.entity_id))) | first if theirs %}
    {% set seen = namespace(times=[0]) %}
    {% for each in theirs %}
      {% set is_now = own and each.last_updated >= own.last_updated %}
      {% set seen.times = seen.times + [as_timestamp(each.attributes.before if is_now else each.state, 0)] %}
    {% endfor %}
    {{ seen.times | max }}
  at_most_every: !input at_most_every
  greeting: !input greeting
  speakers: !input speakers
  voice: !input voice

conditions:
  - alias: One of these members has come, and the event was not restored
    condition: template
    value_template: >-
      {{ trigger.from_state is not none and trigger.to_state.attributes.event_type == 'recognized'
         and (not member or trigger.to_state.attributes.person in chosen) }}
  - alias: No door has seen them for long enough
    condition: template
    value_template: "{{ as_timestamp(now()) - seen_before >= timedelta(**at_most_every).total_seconds() }}"

actions:
  - variables:
      message: "{{ greeting ~ ', ' if greeting else '' }}{{ trigger.to_state.attributes.name }}!"
  - if: "{{ true if speakers and voice else false }}"
    then:
      - action: tts.speak
        continue_on_error: true
        target:
          entity_id: "{{ voice }}"
        data:
          media_player_entity_id: "{{ speakers }}"
          message: "{{ message }}"
    else:
      - action: persistent_notification.create
        data:
          message: "{{ message }}"
  - sequence: !input more
