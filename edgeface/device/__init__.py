"""The service: cameras, MQTT, Home Assistant, systemd and the daemon."""
