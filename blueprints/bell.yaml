blueprint:
  name: "edgeface: announce who rang"
  description: >-
    Passes a bell's ring on to the door, and says who is there now. The door needs `ring.enabled`.
  domain: automation
  homeassistant:
    min_version: 2025.10.0
  input:
    door:
      name: Door
      description: The door's Visitor entity.
      selector:
        entity:
          filter: {integration: mqtt, domain: event}
    bell:
      name: Bells
      selector:
        entity:
          multiple: true
          filter:
            domain: [binary_sensor, event, input_button]
    wait_s:
      name: Wait for the door
      description: >-
        After this long it says only that somebody rang. A doorbell on a battery needs more, to wake.
      default: 4
      selector:
        number: {min: 1, max: 600, unit_of_measurement: s}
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

mode: single
max_exceeded: silent

triggers:
  - trigger: state
    entity_id: !input bell
    not_from: unavailable
    not_to: [unavailable, unknown, "off"]

variables:
  door: !input door
  wait_s: !input wait_s
  speakers: !input speakers
  voice: !input voice
  button: >-
    {{ device_entities(device_id(door) or '') | select('match', 'button[.]')
       | reject('is_state', 'unavailable') | first | default('') }}
  last_event: "{{ state_attr(door, 'event_id') }}"
  message: Somebody rang the bell.

conditions:
  - alias: The press is new, and was not restored
    condition: template
    value_template: >-
      {{ trigger.from_state is not none and (trigger.from_state.state != 'unknown'
         or now() - trigger.from_state.last_changed > timedelta(seconds=2)) }}

actions:
  - if: "{{ button != '' }}"
    then:
      - action: button.press
        continue_on_error: true
        target:
          entity_id: "{{ button }}"
      - wait_template: >-
          {{ is_state_attr(door, 'event_type', 'rang')
             and not is_state_attr(door, 'event_id', last_event) }}
        timeout: "{{ wait_s }}"
      - if: "{{ wait.completed and state_attr(door, 'count') | int(0) > 0 }}"
        then:
          - variables:
              message: >-
                {% set strangers = state_attr(door, 'strangers') %}
                {% set who = (state_attr(door, 'names')
                     + ['a stranger' if strangers == 1 else 'strangers'] * (strangers > 0)
                     + ['somebody'] * (state_attr(door, 'unsure') > 0)) | join(' and ') %}
                {{ who[0] | upper }}{{ who[1:] }} rang the bell.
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
