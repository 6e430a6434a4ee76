package main

type skillsCmd struct{}
