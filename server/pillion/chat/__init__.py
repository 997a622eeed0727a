"""A turn from the message to the stored reply: MessageHandler, DialogService and the conversations."""
