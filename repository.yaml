name: edgeface
